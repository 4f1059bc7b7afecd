"""The recordings in a folder."""

from dataclasses import dataclass
from pathlib import Path

from brinell.errors import InputError

_NOT_RECORDINGS = {".md", ".pdf", ".html", ".png", ".jpg", ".json", ".toml", ".ini", ".db", ".brinell", ".tdms_index"}


@dataclass(frozen=True)
class Folder:
    recordings: list[Path]
    documents: list[Path]
    """Files whose names end as no recording's does."""


def look_in(folder: Path) -> Folder:
    """At any depth. Hidden files and Office's lock files do not count."""
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file() and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    ]
    documents = [file for file in files if file.suffix.casefold() in _NOT_RECORDINGS]
    if len(documents) == len(files):
        raise InputError(f"{folder} is not a folder with recordings")
    return Folder([file for file in files if file.suffix.casefold() not in _NOT_RECORDINGS], documents)
