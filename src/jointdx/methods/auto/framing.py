"""Choosing the windows: whole cycles where the robot repeats one, and plain windows otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointdx.arrays import FloatArray, IntArray
from jointdx.methods.tiles import spread_evenly, tile, usual_length
from jointdx.recording import Stretch
from jointdx.signal.cycles import cycle_shifts, cycle_template, find_period, outline, rotated
from jointdx.signal.windows import padded

_OUTLINE_HZ = 50
# Anything that repeats faster is a shaft or the supply, not the robot's program.
_SHORTEST_CYCLE_S = 0.5
_SHORTEST_CYCLE_SAMPLES = 12
_FAST_HZ = 500
_EXAMPLES = 96


@dataclass(frozen=True)
class Framing:
    window: int
    min_samples: int
    template: FloatArray | None = None
    """The outline of the cycle that windows are aligned to."""

    def aligned(self, windows: FloatArray, sample_rate: float) -> FloatArray:
        """(windows, channels, time) -> the same, each starting at one place in the cycle."""
        if self.template is None:
            return windows
        windows, step = padded(windows, samples=self.window), _outline_step(sample_rate)
        return rotated(windows, shifts=step * cycle_shifts(outline(windows, step=step), template=self.template))


def choose_framings(stretches: Sequence[Stretch], labels: IntArray, groups: IntArray) -> list[Framing]:
    """Best first. A fast signal also gets plain windows, since part of its cycle is enough to judge."""
    rate, usual = stretches[0].sample_rate, usual_length(stretches, labels, groups)
    # 2,048 samples, but no more than 20 s of a slow signal, and no less than a few motor turns of a fast one.
    longest = max(64, min(2048, round(20 * rate)), 2 ** int(np.ceil(np.log2(0.15 * rate))))
    window = min(longest, usual)
    plain = Framing(window, max(window // 4, min(window // 2, 64), min(window, 8)))
    cycle = _find_cycle(stretches, labels, usual)
    if cycle is None:
        return [plain]
    return [cycle, plain] if rate >= _FAST_HZ and plain.min_samples < cycle.min_samples else [cycle]


def unusable_cycle(stretches: Sequence[Stretch], labels: IntArray, groups: IntArray) -> tuple[int, list[int]] | None:
    """The samples of a cycle that the longest recordings show, and the labels whose recordings can't hold one."""
    usual = []
    for label in range(labels.max() + 1):
        rows = np.flatnonzero(labels == label)
        usual.append(usual_length([stretches[row] for row in rows.tolist()], labels[rows], groups[rows]))
    if min(usual) >= 0.9 * max(usual) or (cycle := _find_cycle(stretches, labels, max(usual))) is None:
        return None
    short = [label for label, samples in enumerate(usual) if samples < cycle.min_samples]
    return (cycle.window, short) if short else None


def _find_cycle(stretches: Sequence[Stretch], labels: IntArray, usual: int) -> Framing | None:
    rate = stretches[0].sample_rate
    step = _outline_step(rate)
    shortest = max(_SHORTEST_CYCLE_S * rate, _SHORTEST_CYCLE_SAMPLES * step)
    if usual < shortest:
        return None
    long_enough = np.flatnonzero([stretch.samples >= 0.9 * usual for stretch in stretches])
    rows = long_enough[spread_evenly(labels[long_enough], at_most=_EXAMPLES)]
    examples = [stretches[row] for row in rows]
    period = find_period([outline(example.values, step=step) for example in examples])
    if period is not None:
        window, least_likeness = round(period * step), 0.5
    elif len(examples) >= 4 and max(stretch.samples for stretch in stretches) <= 1.1 * usual:
        # Each recording may be one cycle. Any two smooth curves can be lined up fairly well, hence the higher bar.
        window, least_likeness = usual, 0.7
    else:
        return None
    min_samples = int(np.ceil(0.9 * window))
    if window < shortest or min_samples > usual:
        return None
    tiles = tile(examples, window=window, min_samples=min_samples)
    tiles = tiles.select(spread_evenly(labels[rows][tiles.owners], at_most=_EXAMPLES))
    outlines = np.stack([outline(padded(view, samples=window), step=step) for view in tiles.views(examples, window)])
    template, likeness = cycle_template(outlines)
    return Framing(window, min_samples, template) if likeness >= least_likeness else None


def _outline_step(sample_rate: float) -> int:
    step = int(sample_rate // _OUTLINE_HZ)
    # A block of two or three samples has no spread worth the name.
    return step if step >= 4 else 1
