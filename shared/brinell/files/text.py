"""Comma-separated values."""

from pathlib import Path

import numpy as np

from brinell.files.contents import Column, Contents


def read_text(path: Path) -> Contents:
    with path.open(encoding="utf-8-sig") as file:
        names = file.readline().strip().split(",")
        if not any(name.strip()[:1].isalpha() for name in names):
            names = [str(number + 1) for number in range(len(names))]
            file.seek(0)
        table = np.loadtxt(file, delimiter=",", ndmin=2).T
    return Contents([Column(name.strip(), values) for name, values in zip(names, table, strict=True)])
