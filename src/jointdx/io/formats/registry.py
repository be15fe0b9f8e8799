"""Choosing the reader for a source, and wording its failures."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from jointdx.errors import InputError, missing_extra
from jointdx.io.formats.memory import open_in_memory
from jointdx.io.limits import OutOfMemoryError, TooLargeError, is_out_of_memory
from jointdx.io.table import Table

# By name, so that a reader's library loads only for a file that needs it: module -> (its extra, its suffixes).
_READERS = {
    "delimited": ("", ".csv .tsv .txt"),
    "parquet": ("", ".parquet"),
    "numpy_files": ("", ".npy .npz"),
    "excel": ("excel", ".xlsx"),
    "ros": ("ros", ".bag .db3 .mcap"),
    "tdms": ("labview", ".tdms"),
    "lvm": ("labview", ".lvm"),
    "matlab": ("matlab", ".mat"),
    "hdf5": ("hdf5", ".h5 .hdf5"),
    "mdf": ("mdf", ".mf4"),
    "uff": ("uff", ".uff .unv"),
    "wav": ("wav", ".wav"),
}
_MODULES = {suffix: module for module, (_, suffixes) in _READERS.items() for suffix in suffixes.split()}
SUFFIXES = tuple(_MODULES)


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def is_bag_folder(path: Path) -> bool:
    """ROS 2 saves one recording as a folder."""
    return (path / "metadata.yaml").is_file() and any(_MODULES.get(file.suffix) == "ros" for file in path.iterdir())


def is_recording(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or is_bag_folder(path)


def open_tables(source: Any, *, channels: Sequence[str] | None = None) -> list[Table]:
    if not is_path(source):
        return [open_in_memory(source, channels=channels)]
    path = Path(source)
    module = _reader_for(path)
    try:
        reader = import_module(f"jointdx.io.formats.{module}")
    except ModuleNotFoundError as error:
        raise missing_extra(path, error, extra=_READERS[module][0]) from error
    return reader.open_tables(path)


def _reader_for(path: Path) -> str:
    if not path.exists():
        raise InputError(f"{path} doesn't exist. Check the path.")
    if is_bag_folder(path):
        return "ros"
    if not path.is_file():
        raise InputError(f"{path} is not a file. Name one recording.")
    if path.suffix.lower() not in _MODULES:
        raise InputError(f"{path} is not in a format that jointdx reads. Save it as one of {', '.join(SUFFIXES)}.")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty. Export the recording again.")
    return _MODULES[path.suffix.lower()]


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Turn whatever a reader's library raises at bad content into one sentence."""
    try:
        yield
    except InputError:
        raise
    except TooLargeError as error:
        raise InputError(f"{name} {error}") from error
    except Exception as error:  # The libraries raise every kind, bare Exception included.
        if is_out_of_memory(error):
            raise OutOfMemoryError(
                f"{name} wasn't read, since this process is out of memory. Free some, or raise its limit (ulimit -v)."
            ) from error
        cause = "".join(filter(str.isprintable, str(error).partition("\n")[0]))[:300].rstrip(". ")
        if not cause or isinstance(error, LookupError | TypeError | AttributeError | ArithmeticError | MemoryError):
            cause = f"it is damaged, or not what its suffix says ({type(error).__name__})"
        raise InputError(f"{name} can't be read: {cause}. Correct it, or export it again.") from error
