"""Splitting a diagnosis into parts that share nothing, so that each can run in a process of its own."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from jointdx.data.entry import Entry

# Work is counted in bytes of file. Opening and concluding a recording counts as this many more.
_RECORDING_BYTES = 1 << 16
# The model is sent along with each part, which takes a tenth of a second if it is large.
PART_BYTES = 1 << 26
# With less to share out, each process's start and imports would cost what it gains.
BYTES_FOR_PROCESSES = 1 << 27


class Part(NamedTuple):
    numbers: list[int]
    """Of its entries."""
    work_bytes: int


def independent_parts(entries: Sequence[Entry]) -> list[Part]:
    """A robot with any dated recording stays whole, since each one moves the baseline and the alarms of the next.

    The parts follow from the recordings alone, never from the workers, so that the same stretches always share a batch
    and round alike. The largest come first, to end with the rest.
    """
    followed = {entry.robot for entry in entries if entry.recorded_at}
    wholes: dict[str | int | None, list[int]] = {}
    for number, entry in enumerate(entries):
        wholes.setdefault(entry.robot if entry.robot in followed else number, []).append(number)
    parts: list[Part] = []
    for numbers in wholes.values():
        part = Part(numbers, sum(_work_bytes(entries[number]) for number in numbers))
        if parts and parts[-1].work_bytes + part.work_bytes <= PART_BYTES:
            last = parts.pop()
            part = Part(last.numbers + numbers, last.work_bytes + part.work_bytes)
        parts.append(part)
    return sorted(parts, key=lambda part: -part.work_bytes)


def jobs_for(parts: Sequence[Part], entries: Sequence[Entry]) -> int:
    """Only what can run beside the largest part gains time. Recordings in memory would be copied, so they stay."""
    pays = sum(part.work_bytes for part in parts[1:]) >= BYTES_FOR_PROCESSES
    return -1 if pays and all(entry.path for entry in entries) else 1


def _work_bytes(entry: Entry) -> int:
    with suppress(OSError, ValueError):  # Reading will say what is wrong.
        if entry.path:
            files = entry.path.iterdir() if entry.path.is_dir() else [entry.path]
            return _RECORDING_BYTES + sum(file.stat().st_size for file in files)
    return _RECORDING_BYTES
