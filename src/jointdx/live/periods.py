"""From one robot's rows to a verdict per period. Each period is judged as ``diagnose`` judges a recording."""

from dataclasses import dataclass, field, replace

import numpy as np

from jointdx.data.checks import AT_REST
from jointdx.diagnosis import Diagnosis
from jointdx.io.clock import Clock
from jointdx.live.fleet import Watched
from jointdx.model.diagnosing import Batch
from jointdx.model.inspection import Inspection
from jointdx.recording import Block, Stretch

_USUAL_PERIOD_S = 10.0
_LEAST_WINDOWS = 2
_SHORTEST_PUSH_S = 1.0


@dataclass(frozen=True)
class Verdict:
    robot: str
    start_s: float
    stop_s: float
    """Unix time, by the source's clock."""
    diagnosis: Diagnosis
    signal: Block | None = None
    """What was judged. None if no rows could be used."""

    @property
    def status(self) -> str:
        """A diagnosis's, or ``at_rest``: that can't be judged either, and is no trouble."""
        at_rest = self.diagnosis.status == "cannot_judge" and AT_REST.reason in str(self.diagnosis.reason)
        return "at_rest" if at_rest else self.diagnosis.status


@dataclass
class _Period:
    inspection: Inspection
    clock: Clock
    start_s: float
    pushed: list[Block] = field(default_factory=list)
    waiting: list[Block] = field(default_factory=list)
    rows: int = 0


def period_of(robot: Watched) -> float:
    """In seconds. By default whole windows, so that no sample is scored twice."""
    window_s = robot.model.fitted.window / robot.model.sample_rate
    return robot.period_s or window_s * max(_LEAST_WINDOWS, round(_USUAL_PERIOD_S / window_s))


class Periods:
    """A period starts at a row and ends by the stamps alone, so the block size changes no verdict.

    Its stretches are scored as they come, which leaves little to do after its last row.
    """

    def __init__(self, robot: Watched) -> None:
        self._name, self._model, self._period_s = robot.name, robot.model, period_of(robot)
        self._push_s = max(_SHORTEST_PUSH_S, robot.model.fitted.window / robot.model.sample_rate)
        self._batch = Batch(robot.model.card, robot.model.fitted)
        self._open: _Period | None = None
        self._whole_until_s = -np.inf

    def push(self, block: Block, clock: Clock) -> list[Verdict]:
        verdicts = self.finish() if self._open and self._open.clock != clock else []
        step_s = 1 / clock.sample_rate
        while len(block.time_s):
            if self._open is None:
                inspection = Inspection(self._model.card, self._model.fitted, name=self._name, clock=clock)
                self._open = _Period(inspection, clock, float(block.time_s[0]))
            # The row that fills the period closes it, with no wait for the next.
            last_s = self._open.start_s + self._period_s - 1.5 * step_s
            if block.time_s[-1] < last_s:
                self._add(self._open, block)
                break
            row = int((block.time_s >= last_s).argmax())
            fills = bool(block.time_s[row] < last_s + step_s) or not (row or self._open.rows)
            self._add(self._open, block.part(0, row + fills))
            verdicts += self.finish()
            self._whole_until_s = float(block.time_s[row]) + step_s if fills else -np.inf
            block = block.part(row + fills, None)
        return verdicts

    def finish(self) -> list[Verdict]:
        """End the period early, as when a file ends."""
        period, self._open = self._open, None
        if period is None:
            return []
        step_s = 1 / period.clock.sample_rate
        stop_s = float((period.waiting or period.pushed)[-1].time_s[-1]) + step_s
        left_over = abs(period.start_s - self._whole_until_s) < period.clock.gap_s
        if left_over and stop_s - period.start_s + step_s / 2 < self._model.min_duration_s:
            # That a run doesn't end on a period's edge says nothing about the robot.
            return []
        self._score(period, self._cut(period) + period.inspection.cutter.finish())
        diagnosis = replace(period.inspection.conclude(), simulated=self._model.card.simulated)
        return [Verdict(self._name, period.start_s, stop_s, diagnosis, Block.joined(period.pushed))]

    def _add(self, period: _Period, block: Block) -> None:
        if not len(block.time_s):
            return
        period.waiting.append(block)
        push_rows = self._push_s * period.clock.sample_rate
        before, period.rows = period.rows, period.rows + len(block.time_s)
        # A push costs much the same for few rows as for many.
        if period.rows // push_rows > before // push_rows:
            self._score(period, self._cut(period))

    def _cut(self, period: _Period) -> list[Stretch]:
        if not period.waiting:
            return []
        (values, time_s), period.waiting = Block.joined(period.waiting), []
        with np.errstate(over="ignore"):
            period.pushed.append(Block(values.astype(np.float32), time_s))
        return period.inspection.cutter.push(Block(values, time_s - period.start_s))

    def _score(self, period: _Period, stretches: list[Stretch]) -> None:
        for stretch in filter(period.inspection.admits, stretches):
            self._batch.add(period.inspection, stretch)
        self._batch.score()
