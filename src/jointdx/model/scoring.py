"""Scoring stretches, in batches that recordings share."""

from collections.abc import Callable, Sequence

import numpy as np

from jointdx.health.profiles import with_residual
from jointdx.methods.interface import Fitted
from jointdx.methods.registry import get_method
from jointdx.model.card import Card
from jointdx.model.inspection import Inspection, Scored
from jointdx.recording import Stretch, without_temperatures

_BATCH_VALUES = 8_000_000
_BATCH_STRETCHES = 512


class Batch:
    """Stretches that wait to be scored together. Each score goes to the inspection that the stretch came with."""

    def __init__(self, card: Card, fitted: Fitted) -> None:
        self._card, self._fitted = card, fitted
        self._waiting: list[tuple[Inspection, Stretch] | Callable[[], object]] = []
        self._values = 0

    def add(self, inspection: Inspection, stretch: Stretch) -> None:
        self._waiting.append((inspection, stretch))
        self._values += stretch.values.size
        if self._values >= _BATCH_VALUES or len(self._waiting) >= _BATCH_STRETCHES:
            self.score()

    def then(self, step: Callable[[], object]) -> None:
        """Run once all that came before is recorded, and before anything that comes after."""
        self._waiting.append(step)

    def score(self) -> None:
        waiting, self._waiting, self._values = self._waiting, [], 0
        stretches = [item[1] for item in waiting if isinstance(item, tuple)]
        results = iter(score_stretches(self._card, self._fitted, stretches))
        for item in waiting:
            if isinstance(item, tuple):
                item[0].record(item[1], next(results))
            else:
                item()


def score_stretches(card: Card, fitted: Fitted, stretches: Sequence[Stretch]) -> list[Scored]:
    """The costly part of a diagnosis. It keeps no state, so it may run in another process."""
    if not stretches:
        return []
    readings = card.health.read(stretches, ignored=card.ranges.flags)
    if fitted.reads_residual:
        stretches = [with_residual(card.health, s, own.arm) for s, own in zip(stretches, readings, strict=True)]
    signals = [without_temperatures(stretch) for stretch in stretches]
    scores = get_method(card.method).score(fitted, signals) if card.method else np.zeros((len(stretches), 1))
    return [Scored(*pair) for pair in zip(scores, readings, strict=True)]
