"""Leaving out the channels and the recordings that would teach a model something wrong."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray
from jointdx.channels import is_context, is_effort, is_error, is_motion, is_phase, is_speed, is_temperature, signal_of
from jointdx.data.dataset import Dataset
from jointdx.data.entry import Entry
from jointdx.data.problems import listed
from jointdx.data.ranges import Ranges
from jointdx.data.rest import without_rests
from jointdx.errors import InputError
from jointdx.labels import HEALTHY
from jointdx.recording import Stretch
from jointdx.units import UNITS, quantity_key

log = logging.getLogger(__name__)

MIN_SAMPLES = 8
# Degrees are 57 times radians, and milliamperes 1,000 times amperes. No load or path comes near these factors.
_FAR_ANGLE, _FAR_SIGNAL = 25, 200


class Pick(NamedTuple):
    turn: int
    """Every recording gives its first stretch before any gives its second."""
    lot: int
    stretch: Stretch
    entry: Entry


def with_useful_channels(picks: list[Pick], dataset: Dataset) -> list[Pick]:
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


def in_one_unit(picks: list[Pick], skipped: dict[Entry, str]) -> list[Pick]:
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


def in_motion(picks: list[Pick], skipped: dict[Entry, str]) -> list[Pick]:
    parts = without_rests([pick.stretch for pick in picks], min_samples=MIN_SAMPLES)
    kept = [pick._replace(stretch=part) for pick, own in zip(picks, parts, strict=True) for part in own]
    used = {pick.entry for pick in kept}
    for entry in (pick.entry for pick in picks if pick.entry not in used):
        skipped[entry] = f"{entry.name} can't be learned from: the arm is at rest. Record it while it moves."
    return kept


def judgeable(picks: list[Pick], ranges: Ranges, skipped: dict[Entry, str]) -> list[Pick]:
    """What diagnosis would refuse to score must not teach the model either."""
    findings = [ranges.check(pick.stretch) for pick in picks]
    kept = [pick for pick, finding in zip(picks, findings, strict=True) if finding is None or finding.is_scored]
    used = {pick.entry for pick in kept}
    for pick, finding in zip(picks, findings, strict=True):
        if finding and pick.entry not in used:
            skipped[pick.entry] = f"{pick.entry.name} can't be learned from: {finding.reason}. Record it again."
    return kept
