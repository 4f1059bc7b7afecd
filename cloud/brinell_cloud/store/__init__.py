"""Where everything is kept: SQL for records, a folder for waveforms and bundles."""
