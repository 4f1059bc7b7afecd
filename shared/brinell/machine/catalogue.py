"""The bearings that are known by name: published geometry, derived orders, bare sizes, and a user's own table."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

from brinell.machine.names import Name, as_written, basic

Origin = Literal["own", "published", "derived", "size only"]


@dataclass(frozen=True)
class Entry:
    designation: str
    maker: str | None
    figures: str | None
    """A geometry or orders, as users write them. None if only the size is known."""
    origin: Origin


# Sources: Case Western Reserve University Bearing Data Center (6203 and 6205); the rig of the MFPT fault data sets
# (Bechhoefer); XJTU-SY (Wang, Lei, Li and Li, 2020); and the IMS bearing data (Qiu, Lee, Lin and Yu, 2006).
PUBLISHED = (
    Entry("6203", "SKF", "8:0.2656:1.122", "published"),
    Entry("6205", "SKF", "9:0.3126:1.537", "published"),
    Entry("NICE", None, "8:0.235:1.245", "published"),
    Entry("UER204", "LDK", "8:7.92:34.55", "published"),
    Entry("ZA2115", "Rexnord", "16:0.331:2.815:15.17", "published"),
)
_ORDERS = ("bpfo", "bpfi", "bsf", "ftf")
_own: dict[str, list[Entry]] = {}
# For makers whose names nothing else knows.
_own_by_maker: dict[Name, list[Entry]] = {}


@lru_cache(maxsize=4096)
def look_up(text: str) -> list[Entry]:
    """The named maker's entry if there is one, or else every maker's. A user's own come before the built-in."""
    exact, name = as_written(text), basic(text)
    own = _own.get(exact.designation) or _own_by_maker.get(exact) or _own.get(name.designation)
    known = own or _built_in().get(name.designation, [])
    return [entry for entry in known if _is_by(entry, name)] or known


def entries() -> list[Entry]:
    return [entry for known in (_built_in() | _own).values() for entry in known]


def own_entries() -> list[Entry]:
    return [entry for known in _own.values() for entry in known]


def use_own(own: list[Entry]) -> None:
    """For this process, in place of any own entries before."""
    look_up.cache_clear()
    _own.clear()
    _own.update(_by_designation(own))
    _own_by_maker.clear()
    _own_by_maker.update({as_written(f"{entry.maker} {entry.designation}"): [entry] for entry in own if entry.maker})


@cache
def sizes() -> dict[str, str]:
    """Bore, outside diameter and width in mm, after ISO 15."""
    return {row["designation"]: "{bore_mm} x {outside_mm} x {width_mm}".format_map(row) for row in _table("sizes.csv")}


@cache
def _built_in() -> dict[str, list[Entry]]:
    derived = [
        Entry(row["designation"], row["maker"], ",".join(f"{key}={row[key]}" for key in _ORDERS), "derived")
        for row in _table("derived_orders.csv")
    ]
    bare = (Entry(designation, None, None, "size only") for designation in sizes())
    return dict(sorted((_by_designation(bare) | _by_designation([*PUBLISHED, *derived])).items()))


def _by_designation(listed: Iterable[Entry]) -> dict[str, list[Entry]]:
    grouped: dict[str, list[Entry]] = {}
    for entry in listed:
        grouped.setdefault(as_written(entry.designation).designation, []).append(entry)
    return grouped


def _is_by(entry: Entry, name: Name) -> bool:
    return bool(entry.maker and entry.maker.upper() == name.maker)


def _table(name: str) -> Iterator[dict[str, str]]:
    return csv.DictReader((files("brinell.machine") / "tables" / name).read_text("ascii").splitlines())
