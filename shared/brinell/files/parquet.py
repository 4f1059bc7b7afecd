"""Parquet."""

from pathlib import Path

import polars as pl

from brinell.files.contents import Column, Contents, check_unpacked, check_width
from brinell.files.headers import name_and_unit, stated_facts
from brinell.files.quantity import Likeness, likeness


def read_parquet(path: Path) -> Contents:
    whole = pl.scan_parquet(path, glob=False)
    readable = pl.selectors.numeric() | pl.selectors.datetime() | pl.selectors.duration()
    table, others = whole.select(readable), whole.select(~readable).collect_schema().names()
    check_width(width := len(table.collect_schema()))
    check_unpacked(8 * width * table.select(pl.len()).collect().item())
    columns = []
    for series in table.collect():
        name, unit = name_and_unit(series.name)
        if series.dtype.is_temporal():
            series, unit = (series - series[0]).dt.total_nanoseconds(), "ns"
        columns.append(Column(name, series.cast(pl.Float64).to_numpy(), unit))
    facts = stated_facts([f"{key}: {value}" for key, value in pl.read_parquet_metadata(path).items()])
    unread = [name for name in others if likeness(*name_and_unit(name)) >= Likeness.NAMED]
    return Contents(columns, *facts, unread=unread)
