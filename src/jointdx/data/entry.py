"""One recording of a data set, not yet read."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from jointdx.errors import InputError
from jointdx.io.formats.registry import is_path
from jointdx.io.stream import Stream, open_stream
from jointdx.recording import Block
from jointdx.robot import Robot


@dataclass(frozen=True, eq=False)
class Entry:
    source: Any
    """A path, or anything else that :func:`jointdx.read` takes."""
    name: str
    label: str | None = None
    group: str = ""
    sample_rate: float | None = None
    start_s: float = 0.0
    stop_s: float = math.inf
    channels: Sequence[str] | None = None
    """The names of an array's rows."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """Its row of the manifest."""
    simulated: bool = False
    robot: str | None = None
    """In lower case."""
    recorded_at: datetime | None = None
    """When the file begins."""

    @property
    def path(self) -> Path | None:
        """None for a recording in memory."""
        return Path(self.source) if is_path(self.source) else None

    @property
    def recorded_s(self) -> float:
        """When its own part of the file begins, in seconds since 1970. Without a time, after all that have one."""
        return self.recorded_at.timestamp() + self.start_s if self.recorded_at else math.inf

    def open(self, robot: Robot, *, wanted: Collection[str] | None = None) -> Stream:
        stream = open_stream(
            self.source,
            name=self.name,
            robot=robot,
            sample_rate=self.sample_rate,
            channels=self.channels,
            wanted=wanted,
        )
        stream = replace(stream, simulated=stream.simulated or self.simulated)
        if (self.start_s, self.stop_s) == (0, math.inf):
            return stream
        return replace(stream, blocks=self._within(stream.blocks, 1 / stream.known_clock().sample_rate))

    def _within(self, blocks: Iterator[Block], period_s: float) -> Iterator[Block]:
        for values, time_s in blocks:
            # The nudge keeps rounding from deciding about a sample that lies exactly on a bound.
            nudged = time_s + period_s / 100
            inside = (nudged >= self.start_s) & (nudged < self.stop_s)
            yield Block(values[:, inside], time_s[inside])
            if (nudged >= self.stop_s).any():
                return


def paths_of(entries: Sequence[Entry]) -> Iterator[Path]:
    return (path for entry in entries if (path := entry.path))


def require_times(entries: Sequence[Entry]) -> None:
    for entry in (entry for entry in entries if entry.recorded_at is None):
        if entry.path and not entry.path.exists():
            raise InputError(f"{entry.name} doesn't exist. Check the path, or delete its row of the manifest.")
        raise InputError(
            f"{entry.name} has no time, so it can't be set against the events. Give it a recorded_at in a manifest."
        )
