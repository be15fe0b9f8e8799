"""Cutting one robot's rows into periods, each inspected as ``diagnose`` inspects a recording."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jointdx.health.baseline import Baseline
from jointdx.io.clock.rate import Clock
from jointdx.live.fleet.fleet import Watched
from jointdx.live.judging.scoring import Score
from jointdx.model.inspection import Inspection, stretch_samples
from jointdx.recording import Block

_USUAL_PERIOD_S = 10.0
_LEAST_STRETCHES = 2


class Period(NamedTuple):
    start_s: float
    stop_s: float
    inspection: Inspection
    """Ready to conclude."""
    signal: Block


def period_of(robot: Watched) -> float:
    """In seconds. By default whole stretches, so that no sample is scored twice."""
    stretch_s = stretch_samples(robot.model.card, robot.model.fitted) / robot.model.sample_rate
    least = _LEAST_STRETCHES if stretch_s <= _USUAL_PERIOD_S else 1
    return robot.period_s or stretch_s * max(least, round(_USUAL_PERIOD_S / stretch_s))


class Periods:
    """A period starts at a row and ends by the stamps alone, so the block size changes no verdict.

    Its stretches are scored together once it is complete, which costs half as much as one by one. The next period is
    inspected only when it is asked for, so it sees what the one before taught the baseline.
    """

    def __init__(self, robot: Watched, baseline: Baseline, score: Score) -> None:
        self._robot, self._model, self._baseline, self._score = robot, robot.model, baseline, score
        self._period_s = period_of(robot)
        self._blocks: list[Block] = []
        self._clock: Clock | None = None
        self._whole_until_s = -np.inf

    def push(self, block: Block, clock: Clock) -> Iterator[Period]:
        if clock != self._clock:
            yield from self.finish()
            self._clock = clock
        step_s = 1 / clock.sample_rate
        while len(block.time_s):
            # The row that fills the period closes it, with no wait for the next.
            last_s = (self._blocks or [block])[0].time_s[0] + self._period_s - 1.5 * step_s
            if block.time_s[-1] < last_s:
                self._blocks.append(block)
                return
            row = int((block.time_s >= last_s).argmax())
            fills = bool(block.time_s[row] < last_s + step_s) or not (row or self._blocks)
            self._blocks.append(block.part(0, row + fills))
            yield from self.finish()
            self._whole_until_s = float(block.time_s[row]) + step_s if fills else -np.inf
            block = block.part(row + fills, None)

    def finish(self) -> Iterator[Period]:
        """End the period where it is, as when a file ends."""
        if not (self._blocks and self._clock):
            return
        (values, time_s), self._blocks = Block.joined(self._blocks), []
        step_s, card, fitted = 1 / self._clock.sample_rate, self._model.card, self._model.fitted
        start_s, stop_s = float(time_s[0]), float(time_s[-1]) + step_s
        left_over = abs(start_s - self._whole_until_s) < self._clock.gap_s
        if left_over and stop_s - start_s + step_s / 2 < self._model.min_duration_s:
            # That a run doesn't end on a period's edge says nothing about the robot.
            return
        inspection = Inspection(card, fitted, name=self._robot.name, clock=self._clock, baseline=self._baseline)
        stretches = list(filter(inspection.admits, inspection.segmenter.cut([Block(values, time_s - start_s)])))
        for stretch, scored in zip(stretches, self._score(self._robot, stretches), strict=True):
            inspection.record(stretch, scored)
        with np.errstate(over="ignore"):
            signal = Block(values.astype(np.float32), time_s)
        yield Period(start_s, stop_s, inspection, signal)
