"""Diagnosing many recordings, with their stretches scored in shared batches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from jointdx.data.entry import Entry
from jointdx.data.problems import recording_problems
from jointdx.diagnosis import Diagnosis
from jointdx.errors import InputError
from jointdx.io.stream import Stream
from jointdx.methods.interface import Fitted
from jointdx.methods.registry import get_method
from jointdx.model.card import Card
from jointdx.model.inspection import Inspection
from jointdx.progress import track
from jointdx.recording import Stretch

_BATCH_VALUES = 1 << 21
_BATCH_STRETCHES = 512
# Below this share of the model's rate, the top of its spectrum would be empty.
_SLOWEST_SHARE = 0.95


def diagnose_entries(card: Card, fitted: Fitted, entries: Sequence[Entry]) -> list[Diagnosis]:
    """One bad recording doesn't stop the others: it comes back as ``cannot_judge``."""
    batch = Batch(card, fitted)
    outcomes = [_inspect(card, fitted, entry, batch) for entry in track(entries, "Diagnosing")]
    batch.score()
    return [
        replace(
            outcome.conclude() if isinstance(outcome, Inspection) else outcome, simulated=simulated or card.simulated
        )
        for outcome, simulated in outcomes
    ]


def judgeable_stretches(card: Card, fitted: Fitted, entry: Entry) -> Iterator[Stretch]:
    """What a diagnosis would score. Raises :class:`jointdx.InputError` if there is nothing."""
    stream = entry.open(card.robot, wanted=card.ranges.channels)
    if mismatch := _mismatch(card, stream):
        raise InputError(f"{entry.name} can't be used: {mismatch}.")
    inspection = Inspection(card, fitted, name=entry.name, clock=stream.known_clock())
    stretches = filter(inspection.admits, inspection.cutter.cut(stream.blocks))
    if (first := next(stretches, None)) is None:
        raise InputError(inspection.conclude().reason)
    return chain([first], stretches)


class Batch:
    """Stretches that wait to be scored together. Each score goes to the inspection that the stretch came with."""

    def __init__(self, card: Card, fitted: Fitted) -> None:
        self._method, self._fitted = get_method(card.method), fitted
        self._waiting: list[tuple[Inspection, Stretch]] = []
        self._values = 0

    def add(self, inspection: Inspection, stretch: Stretch) -> None:
        self._waiting.append((inspection, stretch))
        self._values += stretch.values.size
        if self._values >= _BATCH_VALUES or len(self._waiting) >= _BATCH_STRETCHES:
            self.score()

    def score(self) -> None:
        waiting, self._waiting, self._values = self._waiting, [], 0
        if waiting:
            scores = self._method.score(self._fitted, [stretch for _, stretch in waiting])
            for (inspection, stretch), row in zip(waiting, scores, strict=True):
                inspection.record(stretch, row)


def _inspect(card: Card, fitted: Fitted, entry: Entry, batch: Batch) -> tuple[Inspection | Diagnosis, bool]:
    """The inspection or an early refusal, and whether the recording is simulated."""
    try:
        stream = entry.open(card.robot, wanted=card.ranges.channels)
        if mismatch := _mismatch(card, stream):
            reason = f"{entry.name} can't be judged: {mismatch}."
            return Diagnosis(entry.name, "cannot_judge", reason=reason), stream.simulated
        inspection = Inspection(card, fitted, name=entry.name, clock=stream.known_clock())
        for stretch in inspection.cutter.cut(track(stream.blocks, "Reading")):
            if inspection.admits(stretch):
                batch.add(inspection, stretch)
        inspection.problems = list(recording_problems(stream, inspection.cutter).values())
        return inspection, stream.simulated
    except InputError as error:
        return Diagnosis(entry.name, "cannot_judge", reason=str(error), readable=False), entry.simulated


def _mismatch(card: Card, stream: Stream) -> str | None:
    if lacking := [channel for channel in card.ranges.channels if channel not in stream.available]:
        return (
            f"it lacks {', '.join(lacking)}, which the model needs (it has {', '.join(stream.available[:8])}"
            f"{', ...' if len(stream.available) > 8 else ''}). Add the column, or map it in a robot file"
        )
    rate = stream.known_clock().sample_rate
    if rate < _SLOWEST_SHARE * card.sample_rate:
        return (
            f"it is sampled at {rate:g} Hz, and the model at {card.sample_rate:g} Hz. "
            "Log faster, or train on recordings at this rate"
        )
    return None
