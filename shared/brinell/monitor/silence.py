"""When a point that is not heard counts as silent."""

# It has missed this many recordings, and at least this many seconds have passed.
MISSED, LEAST_SECONDS = 3, 60


def seconds_to_silence(every: float) -> float:
    return max(MISSED * every, LEAST_SECONDS)
