"""Store a model of each kind below, in the present format: python -m tests.model.store_models

A stored model is never replaced after a release. It stands for the models that users keep. Each has a folder with
the model, the logs to diagnose, and the answers that it gave: the method's apart from the health model's.
"""

import json
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import jointdx
from jointdx.model.schema import FORMAT_VERSION
from jointdx.simulation import RIGS, simulate_recording
from tests.signals import cycling, robot_frame

STORED = Path(__file__).with_name("stored")
ONE_JOINT = replace(RIGS["current"], signals=("current", "position"), sample_rate=1024, samples=1024)
COBOT = replace(RIGS["cobot-wear"], signals=("current", "position", "temperature"), sample_rate=50, samples=400)


def timed(columns, rate):
    frame = pd.DataFrame(columns).astype(np.float32)
    return frame.assign(time=np.arange(len(frame)) / rate)


def with_a_cycle(label, seed, share=1.0):
    healthy, faulty = (timed(cycling(place, seed=seed, cycles=3), 25) for place in (0.5, 0.7))
    return healthy if label == "healthy" else (1 - share) * healthy + share * faulty


def with_orders(label, seed, share=1.0):
    return timed(simulate_recording({label: 0.7 * share}, rig=ONE_JOINT, seed=seed), ONE_JOINT.sample_rate)


def of_several_robots(label, seed, share=1.0):
    columns = simulate_recording({label: share}, rig=COBOT, robot=seed % 3, payload_kg=2, seed=seed)
    return timed(columns, COBOT.sample_rate)


def of_one_arm(label, seed, share=1.0):
    rig = replace(RIGS["cobot-wear"], samples=750)
    return timed(simulate_recording({label: share}, rig=rig, payload_kg=1 + seed % 4, seed=seed), rig.sample_rate)


def with_flags(label, seed, share=1.0):
    healthy, faulty = (robot_frame(each, seed=seed) for each in ("healthy", label))
    frame = (1 - share) * healthy + share * faulty
    return frame.assign(Robot_ProtectiveStop=(np.arange(len(frame)) + 7 * seed) // 40 % 2)


def with_zero_efforts(label, seed, share=1.0):
    time_s = np.arange(500) / 50
    angle = np.sin(np.random.default_rng(seed).uniform(1, 2) * time_s)
    return pd.DataFrame({"time": time_s, "j1.position": angle, "j1.effort": 0.0})


def as_a_kuka_table(label, seed, share=1.0):
    """Six axes under a KUKA controller's German names. A fault is more friction in axis 3."""
    rig = replace(COBOT, signals=("position_setpoint", "position", "torque", "current", "temperature"), samples=250)
    faults = {} if label == "healthy" else {"j3:friction": share}
    columns = simulate_recording(faults, rig=rig, payload_kg=2, seed=seed)
    names = ("sollposition", "istposition", "istmoment", "iststrom", "motortemperatur")
    table = {
        f"{name}_{axis}": columns[f"j{axis}.{signal}"] + 273.15 * (signal == "temperature")
        for name, signal in zip(names, rig.signals, strict=True)
        for axis in range(1, 7)
    }
    return timed(table, rig.sample_rate).rename(columns={"time": "zeit"})


KINDS = {
    "cycle": (with_a_cycle, ["healthy", "j1:spalling"]),
    "orders": (with_orders, ["healthy", "j1:sun_crack"]),
    "robots": (of_several_robots, ["healthy", "j2:friction"]),
    "arm": (of_one_arm, ["healthy"]),
    "flags": (with_flags, ["healthy", "j2:crack"]),
    "zero-efforts": (with_zero_efforts, ["healthy"]),
    "kuka-table": (as_a_kuka_table, ["healthy", "j3:friction"]),
}


def write_logs(folder, kind, cases):
    """Each case is a label, a seed and the fault's share of its full size. Gives the manifest."""
    rows = []
    for label, seed, share in cases:
        name = f"{label.replace(':', '-')}-{share:g}-{seed}.parquet"
        KINDS[kind][0](label, seed, share).to_parquet(folder / name, index=False, compression="zstd")
        rows.append({"file": name, "label": label} | ({"robot": "abc"[seed % 3]} if kind == "robots" else {}))
    pd.DataFrame(rows).to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


def answers_of(model, manifest):
    return {
        Path(found.file).name: {
            "method": {"label": found.label, "probabilities": found.probabilities},
            "health": {"status": found.status, "abnormal_joints": found.abnormal_joints, "joints": found.joints},
        }
        for found in jointdx.diagnose(model, manifest)
    }


def store(kind, folder):
    labels = KINDS[kind][1]
    cases = [(label, seed, 1) for n, label in enumerate(labels) for seed in range(100 * n, 100 * n + (6 if n else 18))]
    # A model keeps the names of the recordings that it left out, so they hold no folder.
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        model = jointdx.train(write_logs(Path(), kind, cases), robot=ONE_JOINT.robot if kind == "orders" else None)
    folder.mkdir(parents=True)
    model.save(folder / "model.jdx")
    # A faint fault's probabilities are far enough from 0 and 1 to show a change.
    faults = ["j2:friction"] if kind == "arm" else labels[1:]
    cases = [("healthy", 900, 1), *((label, 901, share) for label in faults for share in (0.5, 1))]
    answers = answers_of(model, write_logs(folder, kind, cases))
    (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    # Only format 1 could be trained on the others.
    for kind in KINDS.keys() - {"flags", "zero-efforts"}:
        if not (folder := STORED / f"format-{FORMAT_VERSION}" / kind).exists():
            store(kind, folder)
