"""Publishing recordings as a sensor would."""
