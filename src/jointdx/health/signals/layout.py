"""Which view each of a joint's indicators and conditions belongs to, and how each kind of view behaves."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray
from jointdx.health.signals.views import View


class Measure(NamedTuple):
    subject: str
    """How the evidence names it."""
    is_size: bool = False
    """A logarithm that wear raises. The others are levels, which may move either way."""
    unit: str | None = None
    """Of its bands."""
    new_spread: float = 1.0
    """How much more than most it strays under new conditions."""
    spreads_per_excess: tuple[float, float, float] = (2.0, 0.0, 0.1)
    """What each unit adds by which the work, the load's profile and the temperature lie outside training. A payload is
    only part of the load, and speed moves lines from band to band and onto resonances, so sizes can grow fast."""


class IndicatorLayout:
    MEASURES: ClassVar[Mapping[str, Measure]] = {
        # A load moves the levels along the cycle far more than their mean, which is mostly friction.
        "level": Measure("The mean of {channel}", new_spread=0.5, spreads_per_excess=(0.4, 0, 0.15)),
        "place": Measure("{channel} from {low} to {high} s of the cycle", False, "s", 4, (2, 0.5, 0.1)),
        "spread": Measure("The spread of {channel}", True, new_spread=4, spreads_per_excess=(2, 0, 0.3)),
        "offset": Measure("The offset of {channel}", spreads_per_excess=(0.4, 0, 0.1)),
        "error": Measure("The size of {channel}", True, spreads_per_excess=(2, 0, 0.3)),
        "lag": Measure("The commanded travel over the travel of {channel}", True, spreads_per_excess=(0.4, 0, 0.1)),
        "balance": Measure("The balance of {channel} and {source}", new_spread=0.2),
        "floor": Measure("The steady level of {channel} at {low} to {high} Hz", True, "Hz"),
        "band": Measure("{channel} at {low} to {high} Hz", True, "Hz", spreads_per_excess=(6, 0, 0.1)),
        "envelope": Measure("The envelope of {channel} at {low} to {high} Hz", True, "Hz"),
    }
    PROPORTIONAL: ClassVar[tuple[str, ...]] = ("level",)
    """The levels whose changes are in proportion to their mean."""
    SPECTRA: ClassVar[tuple[str, ...]] = ("band", "floor")
    """The views that can be drawn as a spectrum, the best first."""

    def __init__(self, views: list[View], conditions: list[View]) -> None:
        self.views, self.conditions = views, conditions
        self.sizes = np.array([view.values.shape[1] for view in views])
        """How many indicators each view has."""
        self.starts = self.sizes.cumsum() - self.sizes
        self.size = int(self.sizes.sum())
        self.conditions_size = sum(view.values.shape[1] for view in conditions)
        measures = [self.MEASURES[view.kind] for view in views]
        self.is_size: BoolArray = np.repeat([own.is_size for own in measures], self.sizes)
        self.new_spreads: FloatArray = np.repeat([own.new_spread for own in measures], self.sizes)
        self.spreads_per_excess: FloatArray = np.repeat([own.spreads_per_excess for own in measures], self.sizes, 0).T

    def of_kinds(self, *kinds: str) -> BoolArray:
        """Per indicator."""
        return np.repeat([view.kind in kinds for view in self.views], self.sizes)

    def columns(self, view: int) -> slice:
        return slice(self.starts[view], self.starts[view] + self.sizes[view])

    # The indicators of format 1 override the rest.

    def evened(self, changes: FloatArray) -> FloatArray:
        """On a scale on which healthy ones stray as far up as down."""
        return changes

    def ratio(self, view: View, changes: FloatArray) -> FloatArray:
        """A size over what is expected, from its evened change."""
        return np.exp(changes.clip(-50, 50))

    def speaker(self, view: int, raised: FloatArray, mean: FloatArray) -> int:
        """The view that gives the evidence for this one."""
        return view

    def marks(self, view: View) -> dict[str, float]:
        """What to mark on its spectrum."""
        return {}
