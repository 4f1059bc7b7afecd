"""The sub-commands for a gateway."""
