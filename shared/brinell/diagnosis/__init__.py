"""Turning a recording into a verdict."""
