"""How something has grown, and when it will be time to act, in a technician's words."""

from datetime import datetime, timedelta

from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.signs import sentence_case, subject_of
from brinell.findings import TimeToAct, Trouble

_HOURS_UNTIL, _DAYS_UNTIL = timedelta(days=2), timedelta(days=60)


def outlooks(found: Diagnosis) -> list[str]:
    """For each finding, and each concern that none accounts for."""
    named: list[tuple[str, Trouble]] = [(subject_of(finding), finding) for finding in found.findings]
    named += [(concern.about, concern) for concern in found.concerns_of_their_own]
    return [
        f"{sentence_case(name)}: {said[0].lower()}{said[1:]}"
        for name, trouble in named
        if (said := outlook(trouble, found.time))
    ]


def outlook(trouble: Trouble, now: datetime | None) -> str:
    """Empty where there is no history. Times are told from ``now``, so they hold in any time zone."""
    trend = trouble.trend
    if not trend or not now:
        return ""
    unit = f" {trouble.unit}" if trouble.unit else ""
    seen = "Seen for the first time" if now <= trend.since else f"Seen for {duration(now - trend.since)}"
    size = "" if trouble.size is None else f", now {trouble.size:.3g}{unit}"
    growth = "" if trend.per_day is None else f" and growing by {trend.per_day:.2g}{unit} a day"
    if trouble.level == "act":
        return f"{seen}{size}{growth}."
    if not (act := trend.act):
        why = "It is too early to" if trend.per_day else "No steady growth shows so far, so nobody can"
        return f"{seen}{size}{growth}. {why} tell when it will be time to act."
    return (
        f"{seen}{size}{growth}. If that goes on, it will be time to act {time_to_act(act, now)} "
        f"({act.chance:.0%} likely); it can also fail sooner."
    )


def time_to_act(act: TimeToAct, now: datetime) -> str:
    if act.latest <= now:
        return "by now"
    latest = duration(act.latest - now)
    return f"in {duration(act.earliest - now)} to {latest}" if act.earliest > now else f"within {latest}"


def duration(span: timedelta) -> str:
    name, step = "minute", timedelta(minutes=1)
    if span >= _DAYS_UNTIL:
        name, step = "week", timedelta(weeks=1)
    elif span >= _HOURS_UNTIL:
        name, step = "day", timedelta(days=1)
    elif span >= timedelta(hours=1):
        name, step = "hour", timedelta(hours=1)
    count = max(round(span / step), 1)
    return f"{count} {name}{'s' * (count > 1)}"
