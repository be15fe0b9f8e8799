"""Any source as named channels on a clock, block by block."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from jointdx.channels import derivable_errors, usual_name
from jointdx.errors import InputError
from jointdx.io.clock.merging import on_one_clock
from jointdx.io.clock.rate import Clock
from jointdx.io.clock.timing import Timed, TooShortError, open_timed
from jointdx.io.formats.registry import is_path, open_tables, reading
from jointdx.io.limits import require_loadable
from jointdx.io.names.columns import assign_columns
from jointdx.recording import Block, Recording
from jointdx.robot import Robot, RobotLike, as_robot, checked_sample_rate

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stream:
    name: str
    available: tuple[str, ...]
    """Every channel that the source has or that follows from it, by name."""
    channels: tuple[str, ...]
    """The rows of each block: those that were asked for and are available."""
    columns: Mapping[str, str]
    """A channel -> its name in the file."""
    ignored: Mapping[str, str]
    """What else the file holds -> why it isn't read."""
    timings: Sequence[Timed]
    """One for each clock. The first is the fastest, and the blocks run on it."""
    blocks: Iterator[Block]
    """Time is in seconds from the first row; with no clock and no rate, in rows."""
    simulated: bool
    found: Sequence[Mapping[str, str]]

    @property
    def clock(self) -> Clock | None:
        return self.timings[0].clock

    @property
    def problems(self) -> dict[str, str]:
        """What the readers have found so far: a kind of problem -> a sentence."""
        return {kind: sentence for found in self.found for kind, sentence in found.items()}

    def known_clock(self) -> Clock:
        if self.clock is None:
            raise InputError(f"{self.name} {self.timings[0].trouble}")
        return self.clock


def open_stream(
    source: Any,
    *,
    name: str,
    robot: Robot,
    sample_rate: float | None = None,
    channels: Sequence[str] | None = None,
    wanted: Collection[str] | None = None,
) -> Stream:
    """``channels`` names an array's rows. ``wanted`` limits what is read, and sets its order."""
    with reading(name):
        tables = open_tables(source, channels=channels)
        roles, ignored, problems = assign_columns(tables, robot, name=name)
    columns = {channel: column for own in roles for channel, column in own.channels.items()}
    if wanted and (spellings := _spellings(columns, wanted)):
        columns = {spellings.get(channel, channel): column for channel, column in columns.items()}
        roles = [
            replace(own, channels={spellings.get(c, c): name for c, name in own.channels.items()}) for own in roles
        ]
    derived = derivable_errors(columns)
    asked = columns if wanted is None else [term for channel in wanted for term in derived.get(channel, (channel,))]
    asked = [channel for channel in dict.fromkeys(sorted(asked) if wanted is None else asked) if channel in columns]
    useful = [n for n, own in enumerate(roles) if own.channels.keys() & (asked or columns)]
    # A rate that is stated for a file with several clocks is checked against none of them.
    has_own = len(useful) > 1 and any(tables[n].sample_rate or roles[n].clocks for n in useful)
    timings: list[Timed] = []
    lost: dict[str, str] = {}
    for n in useful:
        own = [columns[channel] for channel in asked if channel in roles[n].channels]
        rates = (None, None) if has_own or timings else (sample_rate, robot.sample_rate)
        try:
            timings.append(open_timed(tables[n], roles[n], own, name=name, stated=rates[0], fallback=rates[1]))
        except TooShortError:
            if n == useful[-1] and not timings:
                raise
            lost |= dict.fromkeys(roles[n].channels, "under two samples")
    fastest, *others = sorted(timings, key=lambda timed: -timed.clock.sample_rate if timed.clock else 0)
    lost |= {channel: "no clock of its own" for other in others if not other.clock for channel in other.channels}
    others = [other for other in others if other.clock]
    ignored = {**ignored, **{columns.pop(channel): why for channel, why in lost.items()}}
    ignored |= {c.column: "another clock" for n in useful for c in roles[n].clocks}
    ignored = {column: why for column, why in ignored.items() if all(column != t.column for t in (fastest, *others))}

    available = tuple(sorted({*columns, *derivable_errors(columns)}))
    chosen = available if wanted is None else tuple(channel for channel in wanted if channel in available)
    rows = [channel for timed in (fastest, *others) for channel in asked if channel in timed.channels]
    blocks = map(arrangement(rows, chosen), on_one_clock(fastest, others) if others else fastest.blocks)
    found = [problems, *(table.problems for table in tables)]
    return Stream(name, available, chosen, columns, ignored, [fastest, *others], blocks, tables[0].simulated, found)


def _spellings(found: Collection[str], wanted: Collection[str]) -> dict[str, str]:
    """The channels that are wanted under another word for the same signal -> that name."""
    lacking = {usual_name(channel): channel for channel in wanted if channel not in found}
    return {
        own: lacking[usual_name(own)] for own in found if lacking and own not in wanted and usual_name(own) in lacking
    }


def arrangement(rows: Sequence[str], channels: Sequence[str]) -> Callable[[Block], Block]:
    """From the ``rows`` that were read to the ``channels`` that were asked for, some of them derived."""
    if list(rows) == list(channels):
        return lambda block: block
    derived = derivable_errors(rows)
    terms = [[rows.index(term) for term in derived.get(channel, (channel,))] for channel in channels]

    def arrange(block: Block) -> Block:
        arranged = block.values[[term[0] for term in terms]]
        with np.errstate(invalid="ignore", over="ignore"):
            for row, term in zip(arranged, terms, strict=True):
                if len(term) == 2:
                    row -= block.values[term[1]]
        return Block(arranged, block.time_s)

    return arrange


def read(
    source: Any, *, sample_rate: float | None = None, channels: Sequence[str] | None = None, robot: RobotLike = None
) -> Recording:
    """Load a file, a data frame, a dict of columns or a (channels, time) array, whose rows ``channels`` names."""
    name = name_of(source)
    sample_rate = checked_sample_rate(sample_rate, origin="sample_rate")
    stream = open_stream(source, name=name, robot=as_robot(robot), sample_rate=sample_rate, channels=channels)
    timed = stream.timings[0]
    if timed.column:
        # A recording with no stamps would hide this clock's gaps.
        stream.known_clock()
    blocks, size = [], 0
    with reading(name):
        for block in stream.blocks:
            blocks.append(block)
            size += block.values.nbytes
            require_loadable(size if is_path(source) else 0)
    for sentence in stream.problems.values():
        log.warning("%s: %s", name, sentence)
    values, time_s = Block.joined(blocks)
    return Recording(
        values,
        stream.channels,
        stream.clock.sample_rate if stream.clock else None,
        time_s if timed.ordering else None,
        name,
        [stream.columns.get(channel, channel) for channel in stream.channels],
        stream.simulated,
    )


def name_of(source: Any) -> str:
    if isinstance(source, Recording):
        return source.name
    return str(source) if is_path(source) else "recording"
