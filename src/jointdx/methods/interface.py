"""What a method is: a module with two functions. Everything else is written once, outside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from jointdx.arrays import Array, FloatArray, IntArray
from jointdx.recording import Stretch
from jointdx.robot import Robot

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Fitted:
    """Plain data, which the model file stores as it is."""

    description: dict[str, Any]
    """Anything that JSON holds."""
    arrays: dict[str, Array]
    window: int
    """The samples that the method likes to see at once."""
    min_samples: int
    """The shortest stretch that it can score."""
    live: Any = None
    """A user's own classifier, which is not plain data and can't be saved."""

    @property
    def extra_labels(self) -> list[str]:
        """Combinations of known faults that no recording had. Their scores follow those of the labels."""
        return list(self.description.get("extra_labels", ()))

    @property
    def reads_residual(self) -> bool:
        """Whether ``score`` wants each stretch's ``residual``, as some had one in ``fit``."""
        return "residual" in self.description


class HeldOut(NamedTuple):
    """Scores for windows of groups that the scoring model had not trained on. There may be none."""

    scores: FloatArray
    labels: IntArray
    groups: IntArray
    prior_groups: int = 0
    """For scores that are balanced and about calibrated as they are: how many groups per label that is worth."""

    @property
    def weights(self) -> FloatArray:
        """They make every label count the same."""
        return 1 / np.bincount(self.labels)[self.labels]

    @property
    def accuracy(self) -> float | None:
        if not len(self.labels):
            return None
        return float(np.average(self.scores.argmax(1) == self.labels, weights=self.weights))


class Method(Protocol):
    """One that can take a new label untrained also has ``add_label(fitted, stretches) -> Fitted``.

    One that is a network names its class as ``NETWORK``, and can then be exported.
    """

    VERSION: int
    """Goes up whenever a stored ``Fitted`` would score differently."""
    DEFAULTS: Settings
    """Its settings. A tuple lists the choices, the default first. ``fit`` also gets ``seed`` and ``device``, and
    may get ``label_names`` and a ``checkpoint`` folder."""

    def fit(
        self, stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, robot: Robot, settings: Settings
    ) -> tuple[Fitted, HeldOut]:
        """Labels count from 0, and each has a stretch. A recording's stretches come in time order."""

    def score(self, fitted: Fitted, stretches: Sequence[Stretch]) -> FloatArray:
        """Log-probabilities, up to a shift and a temperature: (stretches, labels and extra labels)."""
