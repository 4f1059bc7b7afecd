"""Sparkplug B in: waveforms and tags from the edge nodes of a plant."""
