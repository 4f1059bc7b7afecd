"""Damaged gears."""
