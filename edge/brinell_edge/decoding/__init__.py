"""From the payloads that sensors publish to samples."""
