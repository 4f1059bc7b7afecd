"""The gateway agent: MQTT in, diagnoses out, a spool for the cloud, and models from it."""
