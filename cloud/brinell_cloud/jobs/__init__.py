"""Training jobs. The SQL row is the truth; the queue only delivers its id."""
