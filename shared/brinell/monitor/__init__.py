"""A machine's life, as pure steps from one diagnosis to the next. Nothing here has a clock, a lock or a file."""
