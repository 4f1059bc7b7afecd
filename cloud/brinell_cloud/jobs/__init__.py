"""Training jobs. Their table is the queue: a worker claims the oldest row that waits."""
