"""Figures as plain Plotly data, and self-contained pages. The console shows the same figures."""
