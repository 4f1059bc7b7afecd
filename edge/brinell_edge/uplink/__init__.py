"""The gateway's conversations with the cloud."""
