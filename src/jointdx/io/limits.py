"""How much a file may hold. Formats that are read block by block have no limit on their length."""

import mmap
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZipFile

from jointdx.errors import InputError

MAX_CHANNELS = 1024
MAX_LOADED_BYTES = 2 << 30
"""For what must be held in memory at once, after unpacking."""
MAX_ROW_BYTES = 128 << 10
"""Of a text table. Python's csv module takes no longer cell, and a row with the wrong separator is one cell."""
# As much as the C library reserves for a new thread's heap.
_SPARE_BYTES = 128 << 20


class TooLargeError(ValueError):
    """Its text is the cause and the fix, to follow the file's name."""


class OutOfMemoryError(InputError):
    """The fault lies with the process, and not with the file that it was reading."""


def is_out_of_memory(error: Exception | None = None) -> bool:
    """Libraries word that in many ways, or blame their input. So the system is asked for some, which is never used.

    A damaged file may ask for any amount, so even a MemoryError counts only if what a sound one may need isn't free.
    """
    try:
        mmap.mmap(-1, MAX_LOADED_BYTES if isinstance(error, MemoryError) else _SPARE_BYTES).close()
    except (OSError, MemoryError):
        return True
    return False


def require_short_rows(lines: Iterable[bytes]) -> None:
    if max(map(len, lines), default=0) > MAX_ROW_BYTES:
        raise TooLargeError(
            f"has a row of over {MAX_ROW_BYTES >> 10} kB, which is the limit for a text table. "
            f"Save one sample to a row, with {MAX_CHANNELS} channels at most."
        )


def require_channels(count: int) -> None:
    if count > MAX_CHANNELS:
        raise TooLargeError(f"has {count} channels, and the limit is {MAX_CHANNELS}. Save fewer.")


def require_loadable(size: int) -> None:
    if size > MAX_LOADED_BYTES:
        raise TooLargeError(
            f"would take {size / 2**30:.3g} GB or more to load whole, and the limit is {MAX_LOADED_BYTES / 2**30:.3g}. "
            "Split it, or give it to train or diagnose as a CSV or Parquet file."
        )


def require_loadable_zip(path: Path) -> None:
    with ZipFile(path) as archive:
        require_loadable(sum(member.file_size for member in archive.infolist()))
