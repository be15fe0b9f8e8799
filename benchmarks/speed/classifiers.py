"""From labelled files to the labels of new ones: auto, beside aeon's MiniRocket, the fastest of the peers."""

import csv
import subprocess
import venv
from functools import partial

import numpy as np
import pyarrow.parquet as pq

from benchmarks.speed import inputs
from benchmarks.speed.measuring import WORK, run_apart, show, show_profile

_AEON = "aeon==1.6.0"


def train_and_diagnose(options):
    new = inputs.preset("fusion", per_label=5, seed=1)
    for per_label in (5,) if options.quick else (5, 50):
        known = inputs.preset("fusion", per_label=per_label)
        results = {
            "MiniRocket, compiled beforehand": run_apart(partial(minirocket, known, new), python=_aeon_python()),
            "jointdx, the library calls": run_apart(partial(auto, known, new)),
        }
        show(f"Train on the fusion preset with {per_label} recordings per label, and label 5 more of each", results)
        if options.profile:
            show_profile(partial(auto, known, new))


def auto(known, new):
    from jointdx import diagnose, train

    return lambda: _score([found.label for found in diagnose(train(known), new)], new)


def minirocket(known, new):
    from aeon.classification.convolution_based import MiniRocketClassifier

    def labels(series, known_labels, new_series):
        return MiniRocketClassifier(random_state=0, n_jobs=-1).fit(series, known_labels).predict(new_series)

    noise = np.random.default_rng(0).normal(size=(4, 2, 64)).astype(np.float32)
    labels(noise, np.array([*"abab"]), noise)
    return lambda: _score(labels(_series(known), _column(known, "label"), _series(new)), new)


def _aeon_python():
    """In an environment of its own, since it holds NumPy and scikit-learn to other versions."""
    python = WORK / "aeon/bin/python"
    if not any(WORK.glob("aeon/lib/*/site-packages/aeon")):
        venv.create(WORK / "aeon", with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", _AEON, "pyarrow"], check=True)
    return python


def _column(folder, name):
    with (folder / "manifest.csv").open() as file:
        return np.array([row[name] for row in csv.DictReader(file)])


def _series(folder):
    tables = (pq.read_table(folder / file).drop_columns("time") for file in _column(folder, "file"))
    return np.array([table.columns for table in tables], np.float32)


def _score(guesses, folder):
    return f"{np.mean(_column(folder, 'label') == guesses):.1%} right"
