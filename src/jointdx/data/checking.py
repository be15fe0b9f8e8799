"""``jointdx check``: what is read from each recording, and what is wrong with it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from jointdx.channels import joint_of
from jointdx.data.dataset import list_entries, robot_file_beside
from jointdx.data.entry import Entry
from jointdx.data.parts import map_in_parts
from jointdx.data.problems import duplicates, orders_above_nyquist, recording_problems
from jointdx.data.stretches import Segmenter
from jointdx.errors import InputError
from jointdx.io.clock.rate import even_clock
from jointdx.io.formats.registry import is_path
from jointdx.progress import track
from jointdx.robot import Robot, RobotLike, as_robot

_STRETCH_ROWS = 1 << 16


@dataclass(frozen=True)
class Check:
    file: str
    sample_rate: float | None = None
    samples: int = 0
    channels: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    joints: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """A channel -> its name in the file. Derived channels have none."""
    clocks: list[dict[str, Any]] = field(default_factory=list)
    """Each has its ``column``, ``sample_rate``, ``samples`` and ``channels``. The fastest is first."""
    ignored: dict[str, str] = field(default_factory=dict)
    """What else the file holds -> why it isn't read."""
    readable: bool = True

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def check(
    data: Any, *, sample_rate: float | None = None, channels: Sequence[str] | None = None, robot: RobotLike = None
) -> list[Check]:
    """Read every recording in a file, folder or manifest, or in a list of those and of recordings in memory."""
    checks: dict[Entry, Check] = {}
    fingerprints: dict[Entry, tuple[int, ...]] = {}
    for part in data if isinstance(data, list) and data and all(map(is_path, data)) else [data]:
        known = as_robot(robot or robot_file_beside(part))
        entries = list_entries(part, sample_rate=sample_rate, channels=channels)
        results = map_in_parts(partial(_check_part, known), entries, "Checking")
        for entry, (checked, fingerprint) in zip(entries, results, strict=True):
            checks[entry] = checked
            if fingerprint:
                fingerprints[entry] = fingerprint
    for found in duplicates(fingerprints), _lone_groups(list(checks)):
        for entry, sentence in found.items():
            checks[entry].problems.append(sentence)
    return list(checks.values())


def _check_part(robot: Robot, entries: Sequence[Entry]) -> list[tuple[Check, tuple[int, ...]]]:
    """Each check, with the recording's fingerprint if it could be read."""
    results = []
    for entry in track(entries, "Recordings"):
        try:
            results.append(_check_entry(entry, robot))
        except InputError as error:
            results.append((Check(entry.name, problems=[str(error)], readable=False), ()))
    return results


def _check_entry(entry: Entry, robot: Robot) -> tuple[Check, tuple[int, ...]]:
    stream = entry.open(robot)
    clock = stream.clock or even_clock(1)
    segmenter = Segmenter(clock, stream.channels, sample_rate=clock.sample_rate, samples=_STRETCH_ROWS, min_samples=2)
    for block in track(stream.blocks, "Reading"):
        segmenter.count(block)
    problems = [*(recording_problems(stream, segmenter) | orders_above_nyquist(stream, segmenter, robot)).values()]
    if stream.clock is None:
        problems.insert(0, f"It {stream.timings[0].trouble}")
    elif not segmenter.rows:
        problems.insert(0, f"It has no samples from {entry.start_s:g} s on. Correct its start in the manifest.")
    clocks = [
        {"column": t.column, "sample_rate": t.clock and t.clock.sample_rate, "samples": t.rows, "channels": t.channels}
        for t in stream.timings
    ]
    joints = sorted(set(map(joint_of, stream.channels)) - {"tool"}, key=lambda joint: (len(joint) > 3, joint.zfill(3)))
    found = Check(
        entry.name,
        stream.clock.sample_rate if stream.clock else None,
        segmenter.rows,
        list(stream.channels),
        problems,
        joints,
        dict(stream.columns),
        clocks,
        dict(stream.ignored),
    )
    return found, segmenter.stats.fingerprint


def _lone_groups(entries: Sequence[Entry]) -> dict[Entry, str]:
    by_label = defaultdict(list)
    for entry in entries:
        if entry.label:
            by_label[entry.label].append(entry)
    return {
        own[0]: f"Its label, {label}, has one group only, so no test can show that it holds on other parts. Add one."
        for label, own in by_label.items()
        if len({entry.group for entry in own}) == 1
    }


def draft_robot(checks: Sequence[Check], robot: Robot) -> Robot:
    """A robot file that spells out how the columns were read, for someone to correct."""
    columns = dict(robot.columns)
    for found in checks:
        if found.sample_rate is None and found.clocks and (clock := found.clocks[0]["column"]):
            columns.setdefault(clock, "time")  # for its unit to be added
        for channel, column in sorted(found.columns.items()):
            columns.setdefault(column, channel)
    return replace(robot, columns=columns)
