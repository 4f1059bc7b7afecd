"""Model versions, their rollout, and the registry that gateways are served from."""
