"""What travels between sensors, gateways and the cloud."""
