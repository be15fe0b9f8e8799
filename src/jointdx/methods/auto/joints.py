"""Labels, taken apart into the state of each joint, and put together in ways that training never saw."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from jointdx.arrays import IntArray
from jointdx.labels import faults_of, normalise_label

_MAX_EXTRA_LABELS = 512


class JointStates(NamedTuple):
    joints: list[str]
    """Those that have a fault in some label."""
    states: IntArray
    """(labels and extra labels, joints). 0 is sound, and a fault has the same number on every joint."""
    extra_labels: list[str]
    """Each known fault of a joint, alone and with one of another joint, unless that is a label already."""


def joint_states(labels: Sequence[str], *, measured: Collection[str]) -> JointStates | None:
    """None unless the labels name two or more joints, each with channels of its own and each sound in some label."""
    named = {joint for label in labels for joint, _ in faults_of(label)}
    joints = [joint for joint in measured if joint in named]
    if len(joints) < max(len(named), 2):
        return None
    known = [_faults_by_joint(label, joints) for label in labels]
    if any(all(column) for column in zip(*known, strict=True)):
        return None
    singles = sorted({(joint, faults) for row in known for joint, faults in zip(joints, row, strict=True) if faults})
    pairs = [(first, second) for first, second in combinations(singles, 2) if first[0] != second[0]]
    candidates = [_label([single]) for single in singles] + [_label(pair) for pair in pairs]
    extra = [label for label in candidates if label not in labels][:_MAX_EXTRA_LABELS]
    rows = known + [_faults_by_joint(label, joints) for label in extra]
    kinds = sorted({faults for row in rows for faults in row})
    return JointStates(joints, np.array([[kinds.index(faults) for faults in row] for row in rows]), extra)


def _faults_by_joint(label: str, joints: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(fault for owner, fault in faults_of(label) if owner == joint) for joint in joints]


def _label(parts: Sequence[tuple[str, tuple[str, ...]]]) -> str:
    return normalise_label("+".join(f"{joint}:{fault}" for joint, faults in parts for fault in faults))
