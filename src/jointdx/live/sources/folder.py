"""A folder that a logger writes to. A file is read once it has stopped changing, and each row is judged once."""

import math
import time
import zlib
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from jointdx.data.entry import Entry
from jointdx.errors import InputError
from jointdx.io.formats.registry import SUFFIXES
from jointdx.io.limits import OutOfMemoryError
from jointdx.live.fleet.fleet import Folder
from jointdx.live.history.tables import FileMark, History
from jointdx.live.sources.recordings import end_and_wait, open_recording, pieces
from jointdx.live.sources.state import SourceState
from jointdx.recording import Block

_SHORTEST_POLL_S, _LONGEST_POLL_S = 0.05, 2.0
_PIECE_S = 10.0
_HEAD_ROWS = 15
_YEAR_2000_S = 946_684_800


class _File(NamedTuple):
    """Files are read in this order: by date, and then by name."""

    changed_s: float
    path: Path
    size: int

    @property
    def version(self) -> str:
        return f"{self.size} {self.changed_s}"


def follow_folder(source_state: SourceState, source: Folder, history: History) -> None:
    marks = history.file_marks(source_state.robot.name)
    # Settling is timed here, since a share's clock may differ from ours.
    seen_s: dict[_File, float] = {}
    while not source_state.stopping.wait(min(max(source.settle_s / 2, _SHORTEST_POLL_S), _LONGEST_POLL_S)):
        try:
            files = _files_in(source.path)
        except OSError as error:
            source_state.report(f"{source.path} can't be listed ({error.strerror}). Check that it is there.")
            continue
        source_state.report(None)
        for name, mark in _renamed(files, marks).items():
            history.mark_file(source_state.robot.name, name, mark)
            marks[name] = mark
        # A share that isn't mounted looks like an empty folder, and its files must not be judged again.
        if files and (gone := marks.keys() - files.keys()):
            history.forget_files(source_state.robot.name, gone)
            marks = {name: mark for name, mark in marks.items() if name in files}
        new = sorted(
            (file, name) for name, file in files.items() if name not in marks or marks[name].done != file.version
        )
        now_s = time.monotonic()
        seen_s = {file: seen_s.get(file, now_s) for file, _ in new}
        for file, name in new:
            if now_s - seen_s[file] >= source.settle_s and not source_state.stopping.is_set():
                marks[name] = _read(file, name, marks.get(name), source_state, source, history)


def _renamed(files: dict[str, _File], marks: dict[str, FileMark]) -> dict[str, FileMark]:
    """A logger that rotates its files changes their names, and neither their sizes nor their dates."""
    unchanged = {name for name, file in files.items() if name in marks and marks[name].done == file.version}
    left = {mark.done: mark for name, mark in marks.items() if name not in unchanged}
    return {name: left[file.version] for name, file in files.items() if name not in unchanged and file.version in left}


def _files_in(folder: Path) -> dict[str, _File]:
    files = {}
    for path in folder.iterdir():
        if path.suffix.lower() in SUFFIXES and not path.name.startswith((".", "~$")) and path.is_file():
            with suppress(FileNotFoundError):  # The logger may be renaming it.
                status = path.stat()
                if status.st_size:
                    files[path.name.encode(errors="backslashreplace").decode()] = _File(
                        status.st_mtime, path, status.st_size
                    )
    return files


def _read(
    file: _File, name: str, mark: FileMark | None, source_state: SourceState, source: Folder, history: History
) -> FileMark:
    mark = mark or FileMark(-1, 0.0, None)
    try:
        entry = Entry(file.path, name, sample_rate=source.sample_rate)
        stream = open_recording(entry, source_state)
        clock, blocks = stream.known_clock(), pieces(stream, piece_s=_PIECE_S)
        first, own_s = next(blocks), stream.timings[0].origin_s
        head = zlib.crc32(first.values[:, :_HEAD_ROWS].astype("<f8").tobytes() + str(own_s).encode())
        # A file that grew, or that a crash interrupted, goes on after the last row that was judged.
        judged_s = source_state.latest_s if head == mark.head else -math.inf
        if head != mark.head:
            length_s = max(
                float(block.time_s[-1]) for block in pieces(open_recording(entry, source_state), piece_s=_PIECE_S)
            )
            dated_s = own_s if own_s and own_s > _YEAR_2000_S else file.changed_s - length_s
            mark = FileMark(head, source_state.next_start_s(min(dated_s, time.time() - length_s), clock), None)
            history.mark_file(source_state.robot.name, name, mark)
        for values, time_s in chain([first], blocks):
            if source_state.stopping.is_set():
                break
            block = Block(values, mark.origin_s + time_s)
            if (new := block.time_s > judged_s).any():
                source_state.take(block.part(int(new.argmax()), None), clock, wait=True)
        if mark.done and mark.origin_s + time_s[-1] < judged_s:
            source_state.drop("late", f"{name} changed after a later file was judged. Write one file at a time")
    except OutOfMemoryError:
        raise
    except InputError as error:
        source_state.refuse(str(error), is_file=True)
    if end_and_wait(source_state):
        mark = mark._replace(done=file.version)
        history.mark_file(source_state.robot.name, name, mark)
    return mark
