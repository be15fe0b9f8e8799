"""Writing files without harming what is there."""

import csv
import io
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from jointdx.errors import InputError

_MARK_WITHIN_BYTES = 512


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes ``path``'s place once it is complete and on disk."""
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path} can't be written ({error.strerror}). Choose another place.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def check_replaceable(path: Path, *, suffixes: Sequence[str], mark: str, kind: str) -> None:
    """Refuse, before any work, a place that can't be written, or a file that hasn't ``mark`` near its start."""
    if path.exists():
        head = b""
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(_MARK_WITHIN_BYTES)
        if mark.encode() not in head:
            raise InputError(f"{path} exists and is not {kind}, so it is left as it is. Choose another name.")
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path} is no name for {kind}. Give one that ends in {suffixes[0]}.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{path} can't be written, since {folder} is no folder open to you. Choose another place.")


def require_empty(folder: Path) -> None:
    if folder.exists() and (held := next(folder.iterdir(), None)):
        raise InputError(f"{folder} already holds {held.name}, and is never overwritten. Choose a new folder.")


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """For work in progress: removed when the work succeeds, and kept for another try when it doesn't."""
    yield path
    shutil.rmtree(path, ignore_errors=True)


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_as_text(cell) for cell in row] for row in rows)
    with replacing(path) as file:
        file.write(text.getvalue().encode(errors="backslashreplace"))


def _as_text(cell: object) -> object:
    """A spreadsheet would run a name that starts like a formula. A negative number is left alone."""
    if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) and not cell[1:].replace(".", "").isdecimal():
        return f"'{cell}"
    return cell
