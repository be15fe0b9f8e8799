"""Sharing recordings out in parts that need nothing of each other, so that each can run in a process of its own."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from jointdx.data.entry import Entry, paths_of
from jointdx.parallel import parallel_map
from jointdx.progress import track

Result = TypeVar("Result")

# Work is counted in bytes of file. Opening and concluding a recording counts as this many more.
_RECORDING_BYTES = 1 << 16
# A model is sent along with each part, which takes a tenth of a second if it is large.
PART_BYTES = 1 << 26
# With less to share out, each process's start and imports would cost what it gains.
BYTES_FOR_PROCESSES = 1 << 27


class _Part(NamedTuple):
    numbers: list[int]
    """Of its entries."""
    work_bytes: int


def map_in_parts(
    function: Callable[[Sequence[Entry]], list[Result]],
    entries: Sequence[Entry],
    description: str,
    *,
    cluster: str | None = None,
    here: bool = False,
) -> list[Result]:
    """A result for each entry, in their order. Unless kept ``here``, a large job takes every core."""
    parts, found = _independent_parts(entries), dict[int, Result]()
    with parallel_map(
        function,
        ([entries[number] for number in part.numbers] for part in parts),
        jobs=1 if here else _jobs_for(parts, entries),
        cluster=cluster,
        paths=paths_of(entries),
    ) as results:
        for part, own in zip(track(parts, description), results, strict=True):
            found |= dict(zip(part.numbers, own, strict=True))
    return [found[number] for number in range(len(entries))]


def _independent_parts(entries: Sequence[Entry]) -> list[_Part]:
    """A robot with any dated recording stays whole, since each one moves the baseline and the alarms of the next.

    The parts follow from the recordings alone, never from the workers, so that the same stretches always share a batch
    and round alike. The largest come first, to end with the rest.
    """
    followed = {entry.robot for entry in entries if entry.recorded_at}
    wholes: dict[str | int | None, list[int]] = {}
    for number, entry in enumerate(entries):
        wholes.setdefault(entry.robot if entry.robot in followed else number, []).append(number)
    parts: list[_Part] = []
    for numbers in wholes.values():
        part = _Part(numbers, sum(_work_bytes(entries[number]) for number in numbers))
        if parts and parts[-1].work_bytes + part.work_bytes <= PART_BYTES:
            last = parts.pop()
            part = _Part(last.numbers + numbers, last.work_bytes + part.work_bytes)
        parts.append(part)
    return sorted(parts, key=lambda part: -part.work_bytes)


def _jobs_for(parts: Sequence[_Part], entries: Sequence[Entry]) -> int:
    """Only what can run beside the largest part gains time. Recordings in memory would be copied, so they stay."""
    pays = sum(part.work_bytes for part in parts[1:]) >= BYTES_FOR_PROCESSES
    return -1 if pays and all(entry.path for entry in entries) else 1


def _work_bytes(entry: Entry) -> int:
    with suppress(OSError, ValueError):  # Reading will say what is wrong.
        if entry.path:
            files = entry.path.iterdir() if entry.path.is_dir() else [entry.path]
            return _RECORDING_BYTES + sum(file.stat().st_size for file in files)
    return _RECORDING_BYTES
