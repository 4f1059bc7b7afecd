"""The operator's console. Pages only read; their forms send to the REST API, so permissions stand once."""
