"""Reading a data set into a bounded number of stretches, whatever its size."""

import logging
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray
from jointdx.channels import is_context, is_effort, is_error, is_motion, is_phase, is_speed, is_temperature, signal_of
from jointdx.data.dataset import Dataset
from jointdx.data.entry import Entry
from jointdx.data.problems import ProblemLog, listed
from jointdx.data.ranges import Ranges, learn_ranges
from jointdx.data.rest import without_rests
from jointdx.data.stretches import Cutter
from jointdx.data.survey import common_channels, common_rate, survey_all
from jointdx.errors import InputError
from jointdx.labels import HEALTHY
from jointdx.progress import track
from jointdx.recording import Stretch
from jointdx.units import UNITS, quantity_key

log = logging.getLogger(__name__)

BUDGET_VALUES = 64_000_000
"""Samples × channels that training holds: 256 MB, shared equally among the labels."""
MIN_SAMPLES = 8
# Long enough to show a robot's cycle twice at a controller's rate.
_LONGEST_STRETCH = 1 << 17
_LEAST_STRETCHES_PER_LABEL = 8
# Degrees are 57 times radians, and milliamperes 1,000 times amperes. No load or path comes near these factors.
_FAR_ANGLE, _FAR_SIGNAL = 25, 200


@dataclass(frozen=True)
class TrainingSet:
    stretches: list[Stretch]
    """In an order that depends on their content, not on the order or the names of the files."""
    entries: list[Entry]
    """Where each stretch came from."""
    ranges: Ranges
    skipped: list[str]
    """A sentence for each recording that is left out."""
    simulated: bool

    def without(self, entries: Collection[Entry]) -> "TrainingSet":
        rows = [row for row, entry in enumerate(self.entries) if entry not in entries]
        return replace(
            self, stretches=[self.stretches[row] for row in rows], entries=[self.entries[row] for row in rows]
        )


class _Pick(NamedTuple):
    turn: int
    """Every recording gives its first stretch before any gives its second."""
    lot: int
    stretch: Stretch
    entry: Entry


def sample_training_set(dataset: Dataset, *, budget_values: int = BUDGET_VALUES) -> TrainingSet:
    skipped: dict[Entry, str] = {}
    surveys = list(survey_all(dataset, skipped))
    _require_labels(dataset, [survey.entry for survey in surveys], skipped)
    channels = common_channels(surveys, skipped)
    surveys = [survey for survey in surveys if survey.entry not in skipped]
    _require_labels(dataset, [survey.entry for survey in surveys], skipped)
    sample_rate = common_rate(surveys)

    label_samples = budget_values // len(channels) // len({survey.entry.label for survey in surveys})
    pools: dict[str | None, list[_Pick]] = defaultdict(list)
    held: Counter[str | None] = Counter()
    problems = ProblemLog()
    for entry in track([survey.entry for survey in surveys], "Reading"):
        try:
            picks = _sample_recording(entry, dataset, channels, sample_rate, label_samples, problems)
        except InputError as error:
            skipped[entry] = str(error)
            continue
        pools[entry.label] += picks
        held[entry.label] += _samples(picks)
        if held[entry.label] > 1.1 * label_samples:
            pools[entry.label] = _first(pools[entry.label], label_samples)
            held[entry.label] = _samples(pools[entry.label])
    picks = [pick for pool in pools.values() for pick in _first(pool, label_samples)]
    _require_labels(dataset, [pick.entry for pick in picks], skipped)
    problems.report()

    picks = _in_motion(_in_one_unit(_with_useful_channels(_in_content_order(picks), dataset), skipped), skipped)
    _require_labels(dataset, [pick.entry for pick in picks], skipped)
    ranges = learn_ranges([pick.stretch for pick in picks], [str(pick.entry.label) for pick in picks])
    picks = _judgeable(picks, ranges, skipped)
    _require_labels(dataset, [pick.entry for pick in picks], skipped)
    simulated = any(survey.simulated for survey in surveys)
    return TrainingSet([p.stretch for p in picks], [p.entry for p in picks], ranges, list(skipped.values()), simulated)


def _require_labels(dataset: Dataset, usable: list[Entry], skipped: dict[Entry, str]) -> None:
    """A model that quietly lacked a fault would call that fault something else, perhaps healthy."""
    labels = {entry.label for entry in usable}
    for entry in dataset.entries:
        if entry.label not in labels:
            lead = f"No recording labelled {entry.label} can be used: " if usable else ""
            raise InputError(lead + next(why for other, why in skipped.items() if other.label == entry.label))


def _sample_recording(
    entry: Entry,
    dataset: Dataset,
    channels: tuple[str, ...],
    sample_rate: float,
    label_samples: int,
    problems: ProblemLog,
) -> list[_Pick]:
    stream = entry.open(dataset.robot, wanted=channels)
    samples = min(_LONGEST_STRETCH, label_samples // _LEAST_STRETCHES_PER_LABEL)
    cutter = Cutter(
        stream.known_clock(),
        channels,
        sample_rate=sample_rate,
        samples=samples,
        min_samples=MIN_SAMPLES,
        units=dataset.robot.units,
    )
    picks: list[_Pick] = []
    for stretch in cutter.cut(stream.blocks):
        fresh = replace(stretch, values=stretch.values[:, stretch.repeated :], start_s=stretch.new_s[0], repeated=0)
        if fresh.samples >= MIN_SAMPLES:
            # Lots come from the content, so that the same data gives the same sample under any names.
            lot = zlib.crc32(fresh.values[:, :: max(1, fresh.samples // 256)].tobytes())
            picks.append(_Pick(0, lot, fresh, entry))
            if len(picks) * samples > label_samples and len(picks) % _LEAST_STRETCHES_PER_LABEL == 0:
                picks = _first(picks, label_samples)
    if not picks:
        empty = [channel for channel, rows in zip(channels, cutter.missing, strict=True) if rows]
        cause = f"{empty[0]} has empty cells" if empty else f"it has {cutter.rows} rows"
        raise InputError(f"{entry.name} has no {MIN_SAMPLES} samples in a row: {cause}. Use a longer, whole recording.")
    problems.add(entry, stream, cutter, dataset.robot)
    kept = sorted(_first(picks, label_samples), key=lambda pick: -pick.stretch.samples)
    return [pick._replace(turn=turn) for turn, pick in enumerate(kept)]


def _first(picks: list[_Pick], samples: int) -> list[_Pick]:
    """The picks with the earliest turns and lowest lots, until they hold ``samples``."""
    picks = sorted(picks, key=lambda pick: (pick.turn, pick.lot, pick.entry.group))
    return picks[: np.searchsorted(np.cumsum([pick.stretch.samples for pick in picks]), samples) + 1]


def _samples(picks: list[_Pick]) -> int:
    return sum(pick.stretch.samples for pick in picks)


def _in_content_order(picks: list[_Pick]) -> list[_Pick]:
    """Each recording's stretches stay together and in time order."""
    lots = {pick.entry: pick.lot for pick in picks if pick.turn == 0}
    return sorted(picks, key=lambda p: (p.entry.label, lots[p.entry], p.entry.group, p.stretch.start_s))


def _with_useful_channels(picks: list[_Pick], dataset: Dataset) -> list[_Pick]:
    varies = np.any([np.ptp(pick.stretch.values, axis=-1) > 0 for pick in picks], axis=0)
    if varies.any():
        # A temperature may hold for a whole recording, and differ in the next.
        differs = np.ptp([pick.stretch.values[:, 0] for pick in picks], axis=0) > 0
        varies |= differs & [is_temperature(channel) for channel in picks[0].stretch.channels]
        # An effort depends on every joint's angle, and one that is parked now may stand elsewhere later.
        channels = picks[0].stretch.channels
        if all(any(varies & [*map(is_kind, channels)]) for is_kind in (is_motion, is_effort)):
            varies |= [is_motion(c) and not is_speed(c) and not c.endswith("_setpoint") for c in channels]
    if not varies.any():
        raise InputError(f"{dataset.name} holds only flat signals. Record the robot while it moves.")
    names = np.array(picks[0].stretch.channels)
    is_flag = varies & _are_flags([pick.stretch for pick in picks])
    is_flag &= (varies & ~is_flag).any()
    kept, is_evidence = varies & ~is_flag, ~np.array([*map(is_context, names.tolist())])
    if not (kept & is_evidence).any() and (is_evidence.any() or {pick.entry.label for pick in picks} == {HEALTHY}):
        flat = (
            f" {listed(names[is_evidence & ~varies].tolist())} never changes." if (is_evidence & ~varies).any() else ""
        )
        cure = "Log a current, a torque, a vibration or a set-point."
        raise InputError(f"{dataset.name} has no signal that could show a fault.{flat} {cure}")
    if kept.all():
        return picks
    for rows, why in (~varies, "they are flat in every recording"), (is_flag, "they are flags of 0 and 1"):
        if rows.any():
            log.warning("Left out, since %s: %s.", why, ", ".join(names[rows]))
    channels = tuple(names[kept].tolist())
    return [p._replace(stretch=replace(p.stretch, values=p.stretch.values[kept], channels=channels)) for p in picks]


def _are_flags(stretches: list[Stretch]) -> BoolArray:
    """Per channel. Resampling leaves other values next to a flag's steps."""
    flags = np.ones(len(stretches[0].channels), bool)
    for stretch in stretches:
        flags[flags] = (np.isin(stretch.values[flags], (0, 1)).mean(-1) > 0.5) & (
            np.abs(stretch.values[flags] - 0.5).max(-1) < 0.75
        )
    return flags & [quantity_key(channel) not in UNITS for channel in stretches[0].channels]


def _in_one_unit(picks: list[_Pick], skipped: dict[Entry, str]) -> list[_Pick]:
    """Without the recordings in which a signal, at its liveliest joint, is far from its size in the others."""
    channels, peaks = picks[0].stretch.channels, dict[Entry, FloatArray]()
    for pick in picks:
        peaks[pick.entry] = np.maximum(peaks.get(pick.entry, 0), np.abs(pick.stretch.values).max(-1))
    entries, table, signals = list(peaks), np.array(list(peaks.values())), np.array([*map(signal_of, channels)])
    for signal in dict.fromkeys(signals.tolist()):
        name = f"j.{signal}"
        if (is_context(name) and not is_motion(name)) or is_error(name) or is_speed(name):
            continue
        sizes, far = table[:, signals == signal].max(1), _FAR_ANGLE if is_motion(name) else _FAR_SIGNAL
        # A fault may raise a vibration many times over, so that is compared within its label.
        is_limited = is_motion(name) or is_effort(name) or is_phase(name)
        labels = np.array(["" if is_limited else entry.label for entry in entries])
        usual = {label: np.quantile(sizes[labels == label], 0.5, method="lower") for label in set(labels.tolist())}
        for entry, label, size in zip(entries, labels.tolist(), sizes.tolist(), strict=True):
            if size and (own := usual[label]) and not 1 / far < size / own < far:
                skipped[entry] = (
                    f"{entry.name} can't be learned from: its {signal} is {size / own:.3g} times the other "
                    "recordings', so it seems to be in another unit. Convert it."
                )
    return [pick for pick in picks if pick.entry not in skipped]


def _in_motion(picks: list[_Pick], skipped: dict[Entry, str]) -> list[_Pick]:
    parts = without_rests([pick.stretch for pick in picks], min_samples=MIN_SAMPLES)
    kept = [pick._replace(stretch=part) for pick, own in zip(picks, parts, strict=True) for part in own]
    used = {pick.entry for pick in kept}
    for entry in (pick.entry for pick in picks if pick.entry not in used):
        skipped[entry] = f"{entry.name} can't be learned from: the arm is at rest. Record it while it moves."
    return kept


def _judgeable(picks: list[_Pick], ranges: Ranges, skipped: dict[Entry, str]) -> list[_Pick]:
    """What diagnosis would refuse to score must not teach the model either."""
    findings = [ranges.check(pick.stretch) for pick in picks]
    kept = [pick for pick, finding in zip(picks, findings, strict=True) if finding is None or finding.is_scored]
    used = {pick.entry for pick in kept}
    for pick, finding in zip(picks, findings, strict=True):
        if finding and pick.entry not in used:
            skipped[pick.entry] = f"{pick.entry.name} can't be learned from: {finding.reason}. Record it again."
    return kept
