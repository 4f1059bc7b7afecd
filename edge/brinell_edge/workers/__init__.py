"""Diagnosing recordings, and keeping each point's life."""
