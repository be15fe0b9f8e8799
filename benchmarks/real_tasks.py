"""What the benchmarks on real faults share: reading the tasks, and running jointdx on one.

A folder of tasks holds tasks/NAME.csv, and the Parquet files that those name. Each row is a span, with the columns
fold, role (train or test), file, label, group, sample_rate, first and last (rows), and clip: the rows per test clip,
or 0 for the whole span.
"""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd


class Span(NamedTuple):
    signals: pd.DataFrame
    label: str
    group: str


class Fold(NamedTuple):
    train: list[Span]
    test: list[Span]
    sample_rate: float


def read_tasks(folder, kind="tasks"):
    if not (paths := sorted(Path(folder, kind).glob("*.csv"))):
        raise SystemExit(f"{folder} holds no tasks. {__doc__.partition('one.')[2].strip()}")
    return {path.stem: _folds(Path(folder), pd.read_csv(path)) for path in paths}


def _folds(folder, rows):
    files = {name: pd.read_parquet(folder / name) for name in rows.file.unique()}
    folds = []
    for _, own in rows.groupby("fold"):
        spans = {"train": [], "test": []}
        for row in own.to_dict("records"):
            size = row["clip"] if row["role"] == "test" and row["clip"] else row["last"] - row["first"]
            for start in range(row["first"], row["last"] - size + 1, size):
                spans[row["role"]].append(
                    Span(files[row["file"]].iloc[start : start + size], row["label"], row["group"])
                )
        folds.append(Fold(spans["train"], spans["test"], float(own.sample_rate.iloc[0])))
    return folds


def diagnose_task(folds, settings=None):
    """Train on each fold through the library, and return the diagnoses of all the test clips, and the last model."""
    import jointdx  # The peers' environment doesn't have it.

    logging.getLogger("jointdx").setLevel(logging.ERROR)
    diagnoses = []
    for train, test, sample_rate in folds:
        signals, labels, groups = map(list, zip(*train, strict=True))
        model = jointdx.train(signals, labels=labels, groups=groups, sample_rate=sample_rate, settings=settings)
        diagnoses += jointdx.diagnose(model, [clip.signals for clip in test], sample_rate=sample_rate)
    return diagnoses, model


def truth_of(folds):
    return np.array([clip.label for fold in folds for clip in fold.test])


def balanced_percent(truth, guesses):
    hits = truth == np.array(guesses, object)
    return 100 * float(np.mean([hits[truth == label].mean() for label in np.unique(truth)]))
