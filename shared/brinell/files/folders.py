"""The recordings in a folder."""

from pathlib import Path

from brinell.errors import InputError

_NOT_RECORDINGS = {".md", ".pdf", ".html", ".png", ".jpg", ".json", ".toml", ".ini", ".db", ".brinell", ".tdms_index"}


def recordings_in(folder: Path) -> list[Path]:
    """At any depth, leaving out documents, hidden files and Office's lock files."""
    found = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        and file.suffix.casefold() not in _NOT_RECORDINGS
        and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    ]
    if not found:
        raise InputError(f"{folder} is not a folder with recordings")
    return found
