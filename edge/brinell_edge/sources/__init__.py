"""Where recordings come from. Nothing past here knows a transport."""
