"""Sparkplug B on the wire, for both directions."""
