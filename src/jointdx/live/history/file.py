"""Opening a history: whether the file is one, of which version, and who else uses it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from jointdx.errors import InputError

SCHEMA_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"jdxh")
_FIXES = {
    sqlite3.SQLITE_BUSY: "Stop the jointdx watch or the program that uses it",
    sqlite3.SQLITE_CORRUPT: "Restore it from a backup",
    sqlite3.SQLITE_NOTADB: "Check its name",
    sqlite3.SQLITE_CANTOPEN: "Let this user write to the file and its folder",
    sqlite3.SQLITE_READONLY: "Let this user write to the file and its folder",
}


def connect(path: Path) -> sqlite3.Connection:
    """A file that doesn't exist yet is made."""
    is_new = not path.exists()
    # Checked before SQLite sees it, which would delete the log beside it with the latest changes.
    if path.is_file() and not path.stat().st_size:
        raise _emptied(path)
    try:
        with ExitStack() as undo:
            if is_new:  # What a full disk leaves of it would pass for a history that was lost.
                undo.callback(_remove_if_empty, path)
            database = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
            undo.callback(database.close)
            _prepare(database, path, is_new=is_new)
            undo.pop_all()
    except sqlite3.Error as error:
        raise unusable(path, error) from None
    return database


def _prepare(database: sqlite3.Connection, path: Path, *, is_new: bool) -> None:
    if not database.execute("SELECT 1 FROM sqlite_master").fetchall():
        if not is_new:
            raise _emptied(path)
        schema = files("jointdx.live.history").joinpath("schema.sql").read_text(encoding="utf-8")
        marks = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {SCHEMA_VERSION};"
        database.executescript(f"BEGIN; {schema} {marks} COMMIT;")
    [[owner, version]] = database.execute("SELECT * FROM pragma_application_id, pragma_user_version")
    if owner != _APPLICATION_ID:
        raise InputError(f"{path} is another program's database, and is left alone. Choose another history file.")
    if version > SCHEMA_VERSION:
        raise InputError(f"{path} has the schema version {version}, from a later jointdx. Upgrade jointdx.")
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;")


def _emptied(path: Path) -> InputError:
    return InputError(
        f"{path} is empty, so the alerts and baselines that it held are lost. Restore it from a backup, or delete it "
        "to start a new history."
    )


def _remove_if_empty(path: Path) -> None:
    with suppress(OSError):
        if not path.stat().st_size:
            path.resolve().unlink()


@contextmanager
def sole_use(path: Path) -> Iterator[None]:
    """Two services on one history would raise every alert twice. The lock ends with the process, however it dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = sqlite3.connect(f"{os.path.realpath(path)}.lock", timeout=0, check_same_thread=False)
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        raise unusable(path, error) from None
    with closing(lock):
        yield


def unusable(path: Path, error: sqlite3.Error) -> InputError:
    fix = _FIXES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "Check its disk")
    return InputError(f"{path} can't be used as a history ({error}). {fix}, or choose another history file.")
