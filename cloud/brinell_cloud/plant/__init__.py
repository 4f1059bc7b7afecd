"""The plant: gateways, points, readings, alarms and recordings. The API and the console both call these."""
