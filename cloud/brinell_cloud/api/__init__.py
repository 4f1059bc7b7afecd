"""The REST API. A route parses, calls one function and formats."""
