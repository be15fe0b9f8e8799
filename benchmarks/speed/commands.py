"""Each command and its library call, with the default method unless it needs a network, on all the cores at hand."""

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


def start(options):
    teeth = "--sun-teeth", 12, "--planet-teeth", 42, "--pins", 40, "--crankshafts", 2
    commands = {
        "Python alone": (sys.executable, "-c", "pass"),
        "jointdx --help": (*_PROGRAM, "--help"),
        "jointdx frequencies": (*_PROGRAM, "frequencies", "--speed", 100, *teeth),
        "jointdx diagnose, 1 s": (*_PROGRAM, "diagnose", _model(), inputs.short_files(1)),
    }
    show(
        "A new process, the median of 9",
        {name: sorted(run_command(*command) for _ in range(9))[4] for name, command in commands.items()},
    )


def check(options):
    for title, path in [*_long_files(options)[:3], *_short_files(options)]:
        _compare(f"check, {title}", partial(calling, "check", path), ["check", path, "--json"], options, read=path)


def diagnose_hours(options):
    _diagnose(_model(), _long_files(options), options)
    minutes = 1 if options.quick else 60
    cases = [(f"{minutes} min with angles in place of torques", inputs.long_file(minutes, third="position"))]
    _diagnose(_model(third="position"), cases, options)


def diagnose_files(options):
    _diagnose(_model(), _short_files(options), options)


def train(options):
    for minutes in (1,) if options.quick else (1, 60):
        path = inputs.training_set(minutes)
        command = ["train", path, "--out", WORK / "trained.jdx"]
        _compare(f"train, 10 files of {minutes} min", partial(calling, "train", path), command, options, read=path)


def evaluate(options):
    for per_label in (5,) if options.quick else (5, 50):
        path = inputs.preset("fusion", per_label=per_label)
        title = f"evaluate, the fusion preset with {per_label} recordings per label"
        _compare(title, partial(calling, "evaluate", path), ["evaluate", path, "--json"], options, read=path)


def report(options):
    for days in (40,) if options.quick else (40, 365):
        path = inputs.preset("cobot-wear", per_label=days)
        with tempfile.TemporaryDirectory() as folder:
            command = ["evaluate", path, "--events", path / "events.csv", "--out", Path(folder, "out"), "--json"]
            title = f"evaluate --events --out, 5 robots with {days} recordings each"
            _compare(title, partial(backtesting, path, Path(folder)), command, options, read=path)


def simulate(options):
    for per_label in (2,) if options.quick else (2, 250):
        with tempfile.TemporaryDirectory() as folder:
            command = ["simulate", "--preset", "fusion", "--per-label", per_label, "--out", Path(folder, "out")]
            title = f"simulate, the fusion preset with {per_label} recordings per label"
            _compare(title, partial(simulating, per_label, Path(folder)), command, options)


def demo(options):
    with tempfile.TemporaryDirectory() as folder:
        show("demo", {"jointdx, the command with its start": run_command(*_PROGRAM, "demo", "--out", folder)})


def network_files(options):
    """What the network has learned makes no difference to these two, so it is hardly trained."""
    model, examples = _model("--method", "ms-secnn", "--set", "steps=1"), inputs.short_files(5)
    onnx, label = WORK / "exported.onnx", "j4:backlash"
    _compare("export, ms-secnn", partial(of_model, model, "export", onnx), ["export", model, "--out", onnx], options)
    command = ["add-fault", model, examples, "--label", label, "--out", WORK / "trained.jdx"]
    _compare("add-fault, 5 files of 1 s", partial(of_model, model, "add_fault", label, examples), command, options)


def calling(verb, *arguments):
    return partial(getattr(jointdx, verb), *arguments)


def of_model(model, verb, *arguments):
    return partial(getattr(jointdx.load_model(model), verb), *arguments)


def diagnosing(model, path):
    diagnose, loaded = jointdx.diagnose, jointdx.load_model(model)
    return lambda: ", ".join(f"{n} {status}" for status, n in Counter(d.status for d in diagnose(loaded, path)).items())


def backtesting(path, folder):
    backtest, write_results = jointdx.backtest, jointdx.write_results
    return lambda: write_results(backtest(path, path / "events.csv"), tempfile.mkdtemp(dir=folder))


def simulating(per_label, folder):
    return partial(jointdx.simulate, "fusion", tempfile.mkdtemp(dir=folder), per_label=per_label)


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


def _long_files(options):
    sizes = [(1, "parquet")] + ([] if options.quick else [(60, "parquet"), (60, "csv"), (600, "parquet")])
    return [(f"{minutes} min in one .{suffix}", inputs.long_file(minutes, suffix=suffix)) for minutes, suffix in sizes]


def _short_files(options):
    return [(f"{n:,} files of 1 s", inputs.short_files(n)) for n in ((100,) if options.quick else (100, 10_000))]


def _diagnose(model, cases, options):
    for title, path in cases:
        command = ["diagnose", model, path, "--json"]
        _compare(f"diagnose, {title}", partial(diagnosing, model, path), command, options, read=path)


def _compare(title, prepare, command, options, *, read=None):
    results = {}
    # The first reading is so that all find the files in the page cache.
    for _ in range(2 if read else 0):
        results["only reading, with PyArrow"] = run_apart(partial(reading, read))
    results["jointdx, the library call"] = run_apart(prepare)
    results["jointdx, the command with its start"] = run_command(*_PROGRAM, *command)
    show(title, results)
    if options.profile:
        show_profile(prepare)


def _model(*settings, third="torque"):
    """Trained anew, since a kept one may be from other code."""
    path = WORK / "model.jdx"
    run_command(*_PROGRAM, "train", inputs.training_set(1, third=third), "--out", path, *settings)
    return path
