"""Add a stored model, with its answers, for each method that has none: python -m tests.methods.store_model

A stored model is never replaced after a release. It stands for the models that users keep.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

import jointdx
from jointdx.methods.registry import METHODS
from jointdx.simulation import RIGS, simulate_recording
from tests.signals import QUICK, RATE, labelled_frames, robot_frame

STORED = Path(__file__).parent / "stored"
SMALLEST = {"fisher-sae": {"window": 32}}


def answer(diagnosis):
    return diagnosis.probabilities | diagnosis.joints | {"novelty": diagnosis.novelty}


def main():
    STORED.mkdir(exist_ok=True)
    index = STORED / "answers.json"
    answers = json.loads(index.read_text()) if index.exists() else {}
    healthy, faulty = (robot_frame(label, seed=99).drop(columns="time") for label in ("healthy", "j2:crack"))
    # Faint faults, whose probabilities are far enough from 0 and 1 to show a change.
    for share in (0.25, 0.5):
        if not (path := STORED / f"faint-{share}.npz").exists():
            np.savez(path, sample_rate=RATE, **((1 - share) * healthy + share * faulty).astype(np.float32))
    frames, labels = labelled_frames()
    for method in sorted(METHODS.keys() - answers.keys()):
        model = jointdx.train(frames, labels=labels, method=method, settings=QUICK[method] | SMALLEST.get(method, {}))
        model.save(STORED / f"{method}.jdx")
        answers[method] = {path.name: answer(model.diagnose(path)) for path in sorted(STORED.glob("*.npz"))}
    index.write_text(json.dumps(answers, indent=1) + "\n")
    if not (STORED / "health").exists():
        store_health_model(STORED / "health")


def store_health_model(folder):
    """Of a moving joint, so that it holds conditions, orders and the reducer's lines."""
    rig = replace(RIGS["current"], signals=("current", "position", "temperature"))
    model = jointdx.train([simulate_recording(rig=rig, seed=seed) for seed in range(20)], robot=rig.robot)
    model.save(folder / "model.jdx")
    for name, severity in ("healthy", 0), ("faulty", 0.7):
        np.savez_compressed(folder / name, **simulate_recording({"j1:sun_crack": severity}, rig=rig, seed=99))
    answers = {path.name: model.diagnose(path).joints for path in sorted(folder.glob("*.npz"))}
    (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    main()
