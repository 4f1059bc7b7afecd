"""Alarms through whole lives: real runs to failure, and simulated years in a plant. The years take half an hour."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from statistics import fmean, median

from threadpoolctl import threadpool_limits

from brinell.monitor.growth import CHANCE
from common import DATA, run, table

import lives

# The rules were chosen on seeds from 1,000 up.
HEALTHY_SEEDS, FAILING_SEEDS = range(100), range(100, 200)
WARNING_DAYS = 14


def femto() -> None:
    def share(at: int | None, count: int) -> str:
        return "never" if at is None else f"{(at + 1) / count:.1%}"

    rows = [
        [name, point.count, *(share(point.first(level), point.count) for level in (None, "act"))]
        for name, point in lives.femto(DATA)
    ]
    table(["FEMTO", "Bursts", "First alarm, in its life", "Act"], rows)


def ims() -> None:
    runs = {
        "bearing1": lives.ims(DATA, "bearing1"),
        "The same with no bearing given": lives.ims(DATA, "bearing1", has_bearing=False),
        "The same at 3,200 Hz": lives.ims(DATA, "bearing1", rate=3200),
        "bearing3": lives.ims(DATA, "bearing3"),
    }
    rows = ([name, *(at or "never" for at in snapshots)] for name, snapshots in runs.items())
    table(["IMS test 2", "Outer race clear", "Alarm", "Act"], rows)


def _healthy(seed: int) -> tuple[list[str], Counter[str | None]]:
    point, levels = lives.healthy_year(seed)
    return [f"Seed {seed}: {alarm.reason}" for alarm in point.raised], Counter(levels)


def healthy_years() -> None:
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        years = list(pool.map(_healthy, HEALTHY_SEEDS))
    alarms, levels = [alarm for raised, _ in years for alarm in raised], sum((seen for _, seen in years), Counter())
    row = [len(years), levels.total(), f"{1 - levels[None] / levels.total():.1%}", len(alarms)]
    table(["Healthy machines", "Bursts while running", "With any level", "Alarms"], [row])
    print(*alarms, sep="\n")


def failing_years() -> None:
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        failures = list(pool.map(lives.failing_year, FAILING_SEEDS))
    warnings = [failure.failed - (failure.alarm or failure.failed) for failure in failures]
    told = [failure for failure in failures if failure.ranges and failure.act]
    held = [is_held for failure in told for is_held in failure.held]
    spans = [(day, first, last) for failure in told for day, first, last in failure.ranges if first - day >= 1]
    rows = [
        ["Machines", len(failures)],
        [f"Alarm {WARNING_DAYS} days or more before the failure", sum(days >= WARNING_DAYS for days in warnings)],
        ["Days of warning: least; median", f"{min(warnings):.0f}; {median(warnings):.0f}"],
        ["The right part named", sum(failure.is_named for failure in failures)],
        ["More than one alarm", sum(failure.alarms > 1 for failure in failures)],
        ["At act before the failure", sum((failure.act or failure.failed) < failure.failed for failure in failures)],
        ["Given a time to act, and at act within the year", len(told)],
        [f"Of their {len(held):,} daily ranges, stated as {CHANCE:.0%}, held the truth", f"{fmean(held):.1%}"],
        ["Latest over earliest, median", f"{median((last - day) / (first - day) for day, first, last in spans):.1f}"],
    ]
    table(["With a growing fault", ""], rows)


if __name__ == "__main__":
    run(femto, ims, healthy_years, failing_years)
