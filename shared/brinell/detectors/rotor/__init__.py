"""Imbalance, misalignment and looseness."""
