"""The health model's figures, other than those on unseen faults.

python benchmarks/health.py real FOLDER     # holds the data sets actuator, wear1_2 and wear2_2
python benchmarks/health.py fleets [SEED]   # simulated: a year of wear, of cobot-wear and of plant
python benchmarks/health.py evidence        # simulated: is the first evidence the damaged part's?
python benchmarks/health.py conditions      # simulated: payloads, speeds, paths and warmth that training lacked
python benchmarks/health.py programs        # simulated: faults under programs that training lacked
python benchmarks/health.py hour            # simulated: the time and memory to train on an hour at 500 Hz
"""

import logging
import math
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import jointdx
from jointdx.simulation import PROGRAMS, RIGS, simulate_recording
from jointdx.simulation.faults import FAULTS

TRAINING_DAYS = 90
FRICTION_AT_SEVERITY_1 = 0.8


def manifest(folder: Path) -> pd.DataFrame:
    rows = pd.read_csv(folder / "manifest.csv")
    return rows.assign(file=[str(folder / name) for name in rows.file])


def flagged(model: jointdx.Model, data: object) -> float:
    return float(np.mean([found.status != "healthy" for found in jointdx.diagnose(model, data)]))


def statuses(diagnoses: list[jointdx.Diagnosis]) -> str:
    counts = Counter(found.status for found in diagnoses)
    return ", ".join(f"{count / len(diagnoses):.1%} {status}" for status, count in counts.most_common())


def real(folder: str) -> None:
    runs = manifest(Path(folder, "actuator"))
    healthy, marked = runs[runs.label == "healthy"], runs[runs.label.str.contains("backlash|dry")]
    for load in sorted(set(runs.load)):
        model = jointdx.train(healthy[healthy.load != load])
        false, caught = (flagged(model, own[own.load == load]) for own in (healthy, marked))
        print(f"load {load} left out: {false:.0%} of healthy runs blamed, {caught:.0%} of backlash and dry caught")

    base = healthy[healthy.run > 3]
    clean, rows = jointdx.train(base), []
    for (label, _), own in runs[runs.label != "healthy"].groupby(["label", "load"]):
        model = jointdx.train(pd.concat([base, own[:1].assign(label="healthy")]))
        rows.append({"fault": label, "without": flagged(clean, own[1:]), "hidden": flagged(model, own[1:])})
    caught = pd.DataFrame(rows).groupby("fault").mean()
    print(f"\nCaught, with one run of the same fault and load hidden among {len(base)} healthy ones")
    print((100 * pd.concat([caught, caught.mean().to_frame("all").T])).round().to_string(), end="\n\n")

    for name in "wear1_2", "wear2_2":
        life = manifest(Path(folder, name))
        found = jointdx.diagnose(jointdx.train(life[5:25]), life[25:])
        first = next((25 + n for n, each in enumerate(found) if each.alarms), None)
        print(f"{name}: first lasting alarm at snapshot {first} of {len(life)}")


def fleets(seed: str = "1") -> None:
    for preset in "wear", "cobot-wear", "plant":
        with tempfile.TemporaryDirectory() as scratch:
            folder = jointdx.simulate(preset, scratch, seed=int(seed)).parent
            rows = manifest(folder)
            early = rows.groupby("robot").cumcount() < TRAINING_DAYS
            model, later = jointdx.train(rows[early], robot=folder / "robot.toml"), rows[~early]
            found = jointdx.diagnose(model, later, events=folder / "events.csv")
        healthy = [each for each, size in zip(found, later.severity, strict=True) if not size]
        print(f"{preset} (simulated, seed {seed}): of {len(healthy)} healthy recordings, {statuses(healthy)}")
        held = pd.DataFrame(
            (change > 0, own.low <= change <= own.high)
            for each, row in zip(found, later.itertuples(), strict=True)
            if not row.severity or row.label.endswith("friction")
            for joint, own in each.friction.items()
            for change in [FRICTION_AT_SEVERITY_1 * row.severity * row.label.startswith(joint)]
        )
        for is_worn, share in held.groupby(0)[1].mean().items():
            print(f"  friction's intervals hold the truth in {share:.1%} of {'worn' if is_worn else 'healthy'} joints")
        for each, row in zip(found, later.itertuples(), strict=True):
            for alarm in (alarm for alarm in each.alarms if alarm.raised_at == each.recorded_at):
                print(f"  {row.robot}: alarm on {alarm.joint}, truth {row.label} at severity {row.severity}")


def evidence() -> None:
    rig = RIGS["wear"]
    training = [simulate_recording(rig=rig, seed=seed) for seed in range(80)]
    models = {"with": jointdx.train(training, robot=rig.robot), "without": jointdx.train(training, sample_rate=1024)}
    for name, fault in FAULTS.items():
        if not name.startswith(("sun", "planet", "crankshaft")):
            continue
        cases = [(joint, seed) for joint in ("j1", "j2", "j3") for seed in range(1000, 1005)]
        recordings = [simulate_recording({f"{joint}:{name}": 0.7}, rig=rig, seed=seed) for joint, seed in cases]
        for word, model in models.items():
            caught = holds = named = 0
            for (joint, _), found in zip(cases, jointdx.diagnose(model, recordings, sample_rate=1024), strict=True):
                order = rig.robot.joints[joint].orders[fault.part]
                caught += found.status == "anomaly"
                if band := next((item for item in found.evidence if item.unit == "order"), None):
                    holds += band.joint == joint and math.ceil(band.low / order) * order <= band.high
                    named += band.joint == joint and fault.part in (band.source or "")
            print(f"{name:24} {word:7} a robot file: caught {caught:2}/{len(cases)}, order {holds:2}, part {named:2}")


def conditions() -> None:
    for preset, fault in ("wear", "j3:planet_crack"), ("cobot-wear", "j2:friction"):
        rig = RIGS[preset]
        usual = {"rig": rig, "payload_kg": 2.0, "temperature_c": 40.0}
        training = [simulate_recording(**usual | {"temperature_c": 38 + n % 5}, seed=n) for n in range(60)]
        model = jointdx.train(training, robot=rig.robot)
        changes = {
            "none": {},
            "payload x 2.5": {"payload_kg": 5.0},
            "25 degrees warmer": {"temperature_c": 65.0},
            "half the speed": {"rig": replace(rig, task=replace(rig.task, speed_deg_s=(30, 50)))},
            "speed x 1.4": {"rig": replace(rig, task=replace(rig.task, speed_deg_s=(84, 140)))},
            "longer moves": {"rig": replace(rig, task=replace(rig.task, travel_deg=(100, 130), shift_deg=30))},
        }
        for name, change in changes.items():
            for faults in None, {fault: 1}:
                recordings = [simulate_recording(faults, **usual | change, seed=2000 + n) for n in range(25)]
                label = fault if faults else "healthy"
                print(f"{preset:10} {name:18} {label:16} {statuses(jointdx.diagnose(model, recordings))} (simulated)")


def programs() -> None:
    def recording(label: str, program: str, seed: int) -> dict[str, np.ndarray]:
        rig, faults = replace(RIGS["plant"], task=PROGRAMS[program]), None if label == "healthy" else {label: 1}
        tool = ("gripper", "vacuum-plate")[seed % 2]
        return simulate_recording(faults, rig=rig, tool=tool, temperature_c=40 + seed % 10, seed=seed)

    robot, faults = RIGS["plant"].robot, ["j2:friction", "j1:tight_spot", "j3:planet_crack", "j2:motor_magnet"]
    labels = ["healthy"] * 40 + faults * 15
    model = jointdx.train([recording(label, "fast", n) for n, label in enumerate(labels)], labels=labels, robot=robot)
    print("Trained with labels on the program fast, and tested on the five others at severity 1 (simulated)")
    for label in "healthy", *faults:
        cases = [recording(label, program, 1000 + n) for program in PROGRAMS if program != "fast" for n in range(8)]
        found = jointdx.diagnose(model, cases)
        named = np.mean([each.label == label and each.status in ("healthy", "fault") for each in found])
        print(f"  {label:16} named {named:4.0%}; {statuses(found)}")

    early = "fast", "short", "parked-wrist"
    model = jointdx.train([recording("healthy", early[n % 3], n) for n in range(45)], robot=robot)
    print("Trained on three healthy programs, and tested on all six with shorted turns at severity 1 (simulated)")
    for joint in model.diagnose(recording("healthy", "fast", 0)).joints:
        found = jointdx.diagnose(
            model, [recording(f"{joint}:motor_winding", p, n) for p in PROGRAMS for n in (900, 901)]
        )
        farthest = [each.status == "anomaly" and max(each.joints, key=each.joints.get) == joint for each in found]
        print(f"  {joint} is blamed first in {np.mean(farthest):4.0%}; {statuses(found)}")


def hour() -> None:
    rig = replace(
        RIGS["plant"], signals=("current", "position", "speed", "temperature"), sample_rate=500, samples=30_000
    )
    with tempfile.TemporaryDirectory() as scratch:
        for n, program in enumerate([*PROGRAMS.values()] * 10):
            minute = pd.DataFrame(simulate_recording(rig=replace(rig, task=program), tool="gripper", seed=n))
            minute.assign(time=np.arange(rig.samples) / rig.sample_rate).to_parquet(Path(scratch, f"{n}.parquet"))
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "jointdx", "train", scratch, "--out", Path(scratch, "m.jdx")], check=True)
    peak_gb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f"An hour of six joints at 500 Hz (simulated): {time.perf_counter() - began:.0f} s, {peak_gb:.2f} GB")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    trials = {trial.__name__: trial for trial in (real, fleets, evidence, conditions, programs, hour)}
    trials[sys.argv[1]](*sys.argv[2:])
