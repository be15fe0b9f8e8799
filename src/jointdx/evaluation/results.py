"""What an evaluation found."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from jointdx.data.entry import Entry
from jointdx.diagnosis import Diagnosis
from jointdx.errors import InputError
from jointdx.evaluation.splits import Split
from jointdx.files import filling, replacing, write_csv

EVALUATION_FILES = ("evaluation.json", "splits.csv", "predictions.csv")
_SPLIT_COLUMNS = ("per_label", "repeat", "fold")
_ENTRY_COLUMNS = ("file", "start", "stop", "group", "label")


class Trial(NamedTuple):
    """One method on one split."""

    method: str
    per_label: int | None
    split: Split
    diagnoses: list[Diagnosis]
    fit_s: float
    predict_s: float
    model_bytes: int


@dataclass(frozen=True)
class Score:
    """One method at one training size, over every fold and repeat. Times and size are means per fold."""

    method: str
    per_label: int | None
    balanced_accuracy: float
    interval: tuple[float, float]
    macro_f1: float
    confusion: list[list[int]]
    fit_s: float
    predict_s: float
    model_bytes: int | None
    """None for a user's own method, which has no model file."""


@dataclass(frozen=True)
class Difference:
    """``method``'s balanced accuracy less ``other``'s, on the same recordings."""

    method: str
    other: str
    per_label: int | None
    difference: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class FalseAlarms:
    """How healthy recordings fared under models that didn't train on them, over every fold and repeat."""

    per_label: int | None
    judged: int
    flagged: int
    share: float | None
    interval: tuple[float, float] | None
    new_conditions: int
    unjudged: int


@dataclass(frozen=True, repr=False)
class Evaluation:
    labels: list[str]
    hold_out: str | None
    folds: int
    repeats: int
    seed: int
    same_parts: bool
    """Some group is on both sides of a split, so the figures flatter what a new part would get."""
    simulated: bool
    scores: list[Score]
    differences: list[Difference]
    false_alarms: list[FalseAlarms]
    """In place of the scores, where every recording is healthy."""
    skipped: list[str]
    notes: list[str]
    trials: list[Trial]

    def to_dict(self) -> dict[str, Any]:
        """What ``jointdx evaluate --json`` prints."""
        content = {name: value for name, value in vars(self).items() if name != "trials"}
        return content | {name: [*map(asdict, content[name])] for name in ("scores", "differences", "false_alarms")}

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write evaluation.json, splits.csv and predictions.csv."""
        check_folder(Path(folder))
        with filling(Path(folder), last=EVALUATION_FILES[0], replaces=()) as new:
            figures, splits, predictions = (new / name for name in EVALUATION_FILES)
            with replacing(figures) as file:
                file.write(json.dumps(self.to_dict(), indent=2).encode())
            write_csv(splits, self._split_rows())
            write_csv(predictions, self._prediction_rows())

    def __repr__(self) -> str:
        figures = [f"{s.method} {s.balanced_accuracy:.1%}" for s in self.scores]
        figures += [f"{f.flagged} of {f.judged} healthy recordings flagged" for f in self.false_alarms]
        return f"<Evaluation: {', '.join(figures)}>"

    def _split_rows(self) -> Iterable[Sequence[object]]:
        yield *_SPLIT_COLUMNS, "role", *_ENTRY_COLUMNS
        for method, per_label, split, *_ in self.trials:
            if method == self.trials[0].method:
                for role, entries in ("train", split.train), ("test", split.test):
                    yield from ((per_label, split.repeat, split.fold, role, *_cells(entry)) for entry in entries)

    def _prediction_rows(self) -> Iterable[Sequence[object]]:
        answer = "predicted", "status", "confidence", "reason", "simulated"
        yield "method", *_SPLIT_COLUMNS, *_ENTRY_COLUMNS, *answer, *(f"p({label})" for label in self.labels)
        for method, per_label, split, diagnoses, *_ in self.trials:
            for entry, found in zip(split.test, diagnoses, strict=True):
                answer_cells = found.label, found.status, found.confidence, found.reason, found.simulated
                chances = map(found.probabilities.get, self.labels)
                yield method, per_label, split.repeat, split.fold, *_cells(entry), *answer_cells, *chances


def check_folder(folder: Path, names: Sequence[str] = EVALUATION_FILES) -> None:
    """Earlier results, known by the first of the names, are replaced. Someone else's files are not."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the results.")
    if not (folder / names[0]).exists() and (taken := [name for name in names if (folder / name).exists()]):
        raise InputError(
            f"{folder / taken[0]} is not from such an evaluation, so it is left as it is. Name another folder."
        )


def _cells(entry: Entry) -> tuple[object, ...]:
    return entry.name, entry.start_s, None if entry.stop_s == float("inf") else entry.stop_s, entry.group, entry.label
