"""`diagnose` and `train` with the default method, as commands and as library calls, on all the cores at hand."""

import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import jointdx
from benchmarks.speed import inputs
from benchmarks.speed.measuring import WORK, run_apart, run_command, show, show_profile

_PROGRAM = sys.executable, "-m", "jointdx"


def diagnose_hours(options):
    sizes = [(1, "parquet")] + ([] if options.quick else [(60, "parquet"), (60, "csv"), (600, "parquet")])
    model = _model()
    for minutes, suffix in sizes:
        path = inputs.long_file(minutes, suffix=suffix)
        title = f"diagnose, {minutes} min in one .{suffix} file"
        _compare(title, path, partial(diagnosing, model, path), ["diagnose", model, path, "--json"], options)


def train_on_hours(options):
    for minutes in (1,) if options.quick else (1, 60):
        path = inputs.training_set(minutes)
        with tempfile.TemporaryDirectory() as folder:
            command = ["train", path, "--out", Path(folder, "model.jdx")]
            _compare(f"train, 10 files of {minutes} min", path, partial(training, path), command, options)


def diagnose_files(options):
    model = _model()
    for count in (100,) if options.quick else (100, 10_000):
        path = inputs.short_files(count)
        title = f"diagnose, {count:,} files of 1 s"
        _compare(title, path, partial(diagnosing, model, path), ["diagnose", model, path, "--json"], options)


def diagnosing(model, path):
    diagnose, loaded = jointdx.diagnose, jointdx.load_model(model)
    return lambda: ", ".join(f"{n} {status}" for status, n in Counter(d.status for d in diagnose(loaded, path)).items())


def training(path):
    return partial(jointdx.train, path)


def reading(path):
    """A file to each core, or all cores on a lone file. Parquet is read a row group at a time."""
    import pyarrow.parquet as pq
    from pyarrow import csv

    def read(file):
        if file.suffix == ".csv":
            return csv.read_csv(file).num_rows
        parquet = pq.ParquetFile(file)
        groups = range(parquet.num_row_groups)
        return sum(parquet.read_row_group(group, use_threads=path.is_file()).num_rows for group in groups)

    def work():
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return sum(pool.map(read, [path] if path.is_file() else path.rglob("*.parquet")))

    return work


def _compare(title, path, prepare, command, options):
    # So that all find the files in the page cache.
    run_apart(partial(reading, path))
    results = {
        "only reading, with PyArrow": run_apart(partial(reading, path)),
        "jointdx, the library call": run_apart(prepare),
        "jointdx, the command with its start": run_command(*_PROGRAM, *command),
    }
    show(title, results)
    if options.profile:
        show_profile(prepare)


def _model():
    """Trained anew, since a kept one may be from other code."""
    path = WORK / "model.jdx"
    run_command(*_PROGRAM, "train", inputs.training_set(1), "--out", path)
    return path
