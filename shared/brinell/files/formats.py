"""Which reader a file needs, and what to tell the user when it fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brinell import extras
from brinell.errors import InputError
from brinell.files.contents import MAX_LOADED_BYTES, MAX_STREAMED_BYTES, Contents

# Suffix: module, function and extra. Each loads only when a file needs it; anything else is read as text.
_READERS = {
    ".mat": ("arrays", "read_mat", None),
    ".npz": ("arrays", "read_npz", None),
    ".npy": ("arrays", "read_npy", None),
    ".wav": ("wav", "read_wav", None),
    ".parquet": ("parquet", "read_parquet", None),
    ".xlsx": ("xlsx", "read_xlsx", "formats"),
    ".tdms": ("tdms", "read_tdms", "formats"),
    ".uff": ("uff", "read_uff", "formats"),
    ".unv": ("uff", "read_uff", "formats"),
}
_STREAMED = (".wav", ".npy")
# Many loggers give their text this name, so such a file is refused only once it has failed as text.
_OFTEN_TEXT = (".xls",)
# For formats that people bring and that are not read.
_CURES = {
    (".zip", ".gz", ".bz2", ".xz", ".7z", ".rar", ".tar"): "it is an archive; unpack it first",
    (".xls", ".xlsb", ".xlsm", ".ods", ".numbers"): "this kind of workbook is not read; save it as xlsx or CSV",
    (".flac", ".aiff", ".mp3", ".m4a", ".ogg", ".aac"): "this kind of audio is not read; save it as WAV",
    (".ide",): "an enDAQ recording is not read as it is; export its accelerometer channel as CSV",
    (".h5", ".hdf5", ".json", ".pkl"): "this format is not read; save the samples as CSV, NPZ or Parquet",
}


def read_contents(path: Path) -> Contents:
    if not path.is_file():
        raise InputError(f"there is no such file in {path.parent}")
    suffix, size = path.suffix.casefold(), path.stat().st_size
    limit = MAX_STREAMED_BYTES if suffix in _STREAMED else MAX_LOADED_BYTES
    if not size:
        raise InputError("the file is empty; copy or export it again")
    cure = next((cure for suffixes, cure in _CURES.items() if suffix in suffixes), None)
    if cure and suffix not in _OFTEN_TEXT:
        raise InputError(cure)
    if size > limit:
        raise InputError(f"it is {size >> 20:,} MB, and the limit for this format is {limit >> 20:,} MB; split it")
    path.open("rb").close()  # Some libraries would call a file that may not be opened a damaged one.
    module, function, extra = _READERS.get(suffix, ("text", "read_text", None))
    try:
        return getattr(extras.load(f"brinell.files.{module}", extra), function)(path)
    except Exception as error:
        if cure:
            raise InputError(cure) from error
        raise


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Whatever goes wrong inside becomes an `InputError` about the file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except PermissionError as error:
        raise InputError(f"{name}: it may not be read; close the program that has it, or ask for access") from error
    except Exception as error:  # Each library has its own errors for a damaged file.
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise InputError(
            f"{name}: the file is damaged or not what its name says ({cause}); copy it again, or export it as CSV"
        ) from error
