"""Simulated recordings, of 18 channels at 1,024 Hz unless they are a preset. Files are written once, and kept."""

import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.speed.measuring import WORK

RATE = 1024
WINDOW = 512
_PIECE_S = 300
_LABELS = ("healthy", "j2:sun_pitting", "healthy", "j3:sun_crack", "j2:planet_crack")


def simulated(label, *, seconds, seed, third="torque"):
    """Channel -> samples: the vibration, the current and a third signal of each of six joints."""
    from jointdx.simulation import simulate_recording
    from jointdx.simulation.rigs import RIGS

    rig = replace(RIGS["fusion"], signals=("vibration", "current", third), samples=seconds * RATE)
    return simulate_recording(None if label == "healthy" else {label: 0.7}, rig=rig, seed=seed)


def windows(count):
    """(count, 18, 512). From a file, so that the simulator's memory isn't counted as a contestant's."""

    def write(path):
        values = np.stack(list(simulated("j2:sun_pitting", seconds=16, seed=0).values()))
        np.save(path, np.stack(np.split(values, 32, axis=1)))

    return np.load(_kept("windows.npy", write))[:count]


def long_file(minutes, *, suffix="parquet", third="torque"):
    write = partial(_write_long, label="j2:sun_pitting", minutes=minutes, seed=100, third=third)
    return _kept(f"{minutes}-minutes-{third}.{suffix}", write)


def training_set(minutes, *, third="torque"):
    """Ten recordings of that length, with four labels."""

    def write(folder):
        for number, label in enumerate(_LABELS * 2):
            (own := folder / label.replace(":", "-")).mkdir(parents=True, exist_ok=True)
            _write_long(own / f"{number}.parquet", label, minutes, seed=number, third=third)

    return _kept(f"10-of-{minutes}-minutes-{third}", write)


def short_files(count):
    """Of one second each."""

    def write(folder):
        import pyarrow.parquet as pq

        folder.mkdir(exist_ok=True)
        for number in range(count):
            piece = _piece(_LABELS[number % len(_LABELS)], _PIECE_S, 200)
            start = number // len(_LABELS) % _PIECE_S * RATE
            table = _table({name: values[start : start + RATE] for name, values in piece.items()}, start=0)
            pq.write_table(table, folder / f"{number:05}.parquet", use_dictionary=False)

    return _kept(f"{count}-files", write)


def preset(name, *, per_label, seed=0):
    """As `jointdx simulate` writes it."""

    def write(folder):
        from jointdx import simulate

        simulate(name, folder, per_label=per_label, seed=seed)

    return _kept(f"{name}-{per_label}-seed-{seed}", write)


_piece = cache(lambda label, seconds, seed: simulated(label, seconds=seconds, seed=seed))


def _write_long(path, label, minutes, *, seed, third):
    """Five simulated minutes, over and over: simulating every hour would take longer than the benchmark."""
    import pyarrow.parquet as pq
    from pyarrow import csv

    seconds = min(60 * minutes, _PIECE_S)
    piece = simulated(label, seconds=seconds, seed=seed, third=third)
    schema = _table(piece, start=0).schema
    writer = (
        csv.CSVWriter(path, schema) if path.suffix == ".csv" else pq.ParquetWriter(path, schema, use_dictionary=False)
    )
    with writer:
        for start_s in range(0, 60 * minutes, seconds):
            writer.write_table(_table(piece, start=start_s * RATE))


def _table(channels, *, start):
    import pyarrow as pa

    return pa.table({"time": (start + np.arange(len(channels["j1.current"]))) / RATE, **channels})


def _kept(name, write):
    """It gets its name once it is whole, so an interrupted run leaves nothing that passes for an input."""
    path = WORK / "inputs" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            write(unfinished := Path(folder, name))
            unfinished.rename(path)
    return path
