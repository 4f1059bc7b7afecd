"""Sparkplug B out: the gateway as an edge node, and its machines as devices."""
