"""Writing files without harming what is there."""

import csv
import errno
import io
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from jointdx.errors import InputError

_MARK_WITHIN_BYTES = 512
_UNFINISHED = ".unfinished"


class _WriteError(InputError):
    """Its cause is the system's error."""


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
        raise _unwritable(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def filling(folder: Path, *, last: str, replaces: Iterable[str] | None = None) -> Iterator[Path]:
    """Yield a hidden folder whose contents move up into ``folder`` once all are complete. A failure changes nothing.

    ``last`` is the file by which a reader knows the whole, so it leaves first and arrives last. ``folder`` must be new
    or empty, unless ``replaces`` names the files of an earlier output. Those go, as does any that a new one is named
    like.
    """
    # Inside the folder, since that may be a mount point, or the only place that is open to this user.
    work = folder / f"{_UNFINISHED}-{uuid.uuid4().hex}"
    try:
        with ExitStack() as undo:
            if replaces is None:
                require_empty(folder)
            for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
                missing.mkdir(exist_ok=True)
                undo.callback(_remove_if_empty, missing)
            undo.callback(shutil.rmtree, work, ignore_errors=True)
            new, old = work / "new", work / "old"
            new.mkdir(parents=True)
            old.mkdir()
            yield new
            if replaces is None:  # Another run may have finished first.
                require_empty(folder)
            names = sorted((path.name for path in new.iterdir()), key=lambda name: name == last)
            earlier = [name for name in {*names, *(replaces or ())} if (folder / name).is_file()]
            moves = [(folder / name, old / name) for name in sorted(earlier, key=lambda name: name != last)]
            for source, target in moves + [(new / name, folder / name) for name in names]:
                undo.callback(_move_back, target, source)
                source.rename(target)
            undo.pop_all()
    except OSError as error:
        raise _unwritable(folder, error) from error
    except _WriteError as error:  # It names a hidden file, which is gone by now.
        raise _unwritable(folder, error.__cause__) from error.__cause__
    # A run that was killed has left its own.
    for unfinished in folder.glob(f"{_UNFINISHED}*"):
        shutil.rmtree(unfinished, ignore_errors=True)


def _move_back(target: Path, source: Path) -> None:
    if not source.exists():
        target.rename(source)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _unwritable(path: Path, error: BaseException | None) -> InputError:
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    fix = "Free some space, or choose another place" if is_full else "Choose another place"
    return _WriteError(f"{path} can't be written ({getattr(error, 'strerror', None) or error}). {fix}.")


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
    """What a run that was killed has left doesn't count, so that it can be tried again."""
    for held in folder.iterdir() if folder.exists() else ():
        if not held.name.startswith(_UNFINISHED):
            raise InputError(f"{folder} already holds {held.name}, and is never overwritten. Choose a new folder.")


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """For work in progress: removed when the work succeeds, and kept for another try when it doesn't."""
    yield path
    shutil.rmtree(path, ignore_errors=True)


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_guarded(cell) for cell in row] for row in rows)
    with replacing(path) as file:
        file.write(text.getvalue().encode(errors="backslashreplace"))


def unguarded(cell: str) -> str:
    """A cell as it was before :func:`write_csv` guarded it."""
    return cell[1:] if cell.startswith("'") and _needs_guard(cell) else cell


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _needs_guard(cell) else cell


def _needs_guard(cell: str) -> bool:
    """A spreadsheet would run a name that starts like a formula. A negative number is left alone.

    A name that only looks guarded gets a guard too, so that its own apostrophe survives the reading.
    """
    text = cell.lstrip("'")
    return text.startswith(tuple("=+-@\t\r")) and not text[1:].replace(".", "").isdecimal()
