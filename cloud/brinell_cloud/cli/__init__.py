"""The sub-commands that need the `cloud` extra."""
