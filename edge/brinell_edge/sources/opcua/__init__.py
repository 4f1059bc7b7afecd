"""OPC UA: speeds, loads and temperatures from the servers of a plant. Only `servers` loads without the extra."""
