"""Small made-up recordings whose truth is known."""

import numpy as np
import pandas as pd

from jointdx.methods.registry import METHODS, get_method

RATE = 400.0
TONES_HZ = {"healthy": {}, "j1:pitting": {"j1": 90}, "j2:crack": {"j2": 140}}
_SMALL = {"steps": 80, "batch": 16, "scalogram": 12, "window": 128}
QUICK = {name: {k: v for k, v in _SMALL.items() if k in get_method(name).DEFAULTS} for name in METHODS}
QUICK["fisher-sae"] |= {"steps": 150, "window": 64}
# These recordings have neither vibration faults nor torque.
QUICK["v-cnn"]["source"] = QUICK["t-cnn"]["source"] = "current"


def robot_frame(label, *, seed=0, samples=512, rate=RATE):
    """Two joints of noise, with a tone in the current of the faulty one."""
    rng = np.random.default_rng(seed)
    time = np.arange(samples) / rate
    columns = {"time": time}
    for joint in ("j1", "j2"):
        tone = np.sin(2 * np.pi * TONES_HZ[label].get(joint, 0) * time + rng.uniform(0, 6))
        columns[f"{joint}.current"] = 3 + rng.normal(size=samples) + 2 * tone * (joint in TONES_HZ[label])
        columns[f"{joint}.vibration"] = rng.normal(size=samples)
    return pd.DataFrame(columns)


def labelled_frames(per_label=6, *, seed=0, samples=512):
    labels = [label for label in TONES_HZ for _ in range(per_label)]
    return [robot_frame(label, seed=1000 * seed + n, samples=samples) for n, label in enumerate(labels)], labels


def in_a_row(*parts):
    """(label, seconds) pairs, as one recording."""
    frames = [robot_frame(label, seed=900 + n, samples=int(s * RATE)) for n, (label, s) in enumerate(parts)]
    frame = pd.concat(frames, ignore_index=True)
    return frame.assign(time=np.arange(len(frame)) / RATE)


def write_dataset(folder, per_label=4):
    """CSV files and their manifest, in which two recordings share each part."""
    folder.mkdir(exist_ok=True)
    frames, labels = labelled_frames(per_label)
    for n, frame in enumerate(frames):
        frame.to_csv(folder / f"run{n}.csv", index=False)
    numbers = range(len(frames))
    columns = {"file": [f"run{n}.csv" for n in numbers], "label": labels, "group": [f"part{n // 2}" for n in numbers]}
    pd.DataFrame(columns | {"load": [10 * (n % 2) for n in numbers]}).to_csv(folder / "manifest.csv", index=False)
    return folder


def cycling(bump_at, *, seed, cycles, start=0, length=200):
    """A current that repeats a lopsided cycle. Only the place of a bump in it differs between labels."""
    place = (start + np.arange(int(cycles * length))) % length / length
    shape = 3 * (place < 0.15) - 2 * ((place > 0.15) & (place < 0.3))
    bump = np.exp(-(((place - bump_at) / 0.02) ** 2))
    return {"j1.current": shape + bump + np.random.default_rng(seed).normal(0, 0.1, len(place))}
