"""A point's own normal: what is kept of a recording, the usual spread of that, and a range for each speed and load."""
