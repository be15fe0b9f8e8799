"""Which view each of a joint's indicators and conditions belongs to."""

from collections.abc import Collection, Mapping

import numpy as np

from jointdx.arrays import BoolArray, FloatArray
from jointdx.model.health.views import SIZES, View


class Layout:
    def __init__(self, views: list[View], conditions: list[View]) -> None:
        self.views, self.conditions = views, conditions
        self.sizes = np.array([view.values.shape[1] for view in views])
        """How many indicators each view has."""
        self.starts = self.sizes.cumsum() - self.sizes
        self.size = int(self.sizes.sum())
        self.conditions_size = sum(view.values.shape[1] for view in conditions)
        self.is_size = self.of_kinds(SIZES)
        self.is_line = self.of_kinds({"line"})

    def of_kinds(self, kinds: Collection[str]) -> BoolArray:
        """Per indicator."""
        return np.repeat([view.kind in kinds for view in self.views], self.sizes)

    def by_kind(self, values: Mapping[str, float], default: float) -> FloatArray:
        """Per indicator."""
        return np.repeat([values.get(view.kind, default) for view in self.views], self.sizes)

    def columns(self, view: int) -> slice:
        return slice(self.starts[view], self.starts[view] + self.sizes[view])
