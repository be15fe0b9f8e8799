"""The health model's figures, other than those on unseen faults.

python benchmarks/health.py real FOLDER     # holds the data sets actuator, wear1_2 and wear2_2
python benchmarks/health.py fleets [SEED]   # simulated: a year of wear and of cobot-wear
python benchmarks/health.py evidence        # simulated: is the first evidence the damaged part's?
python benchmarks/health.py conditions      # simulated: payloads, speeds, paths and warmth that training lacked
"""

import logging
import math
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import jointdx
from jointdx.simulation import RIGS, simulate_recording
from jointdx.simulation.faults import FAULTS

TRAINING_DAYS = 90


def manifest(folder: Path) -> pd.DataFrame:
    rows = pd.read_csv(folder / "manifest.csv")
    return rows.assign(file=[str(folder / name) for name in rows.file])


def flagged(model: jointdx.Model, data: object) -> float:
    return float(np.mean([found.status != "healthy" for found in jointdx.diagnose(model, data)]))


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
    for preset in "wear", "cobot-wear":
        with tempfile.TemporaryDirectory() as scratch:
            folder = jointdx.simulate(preset, scratch, seed=int(seed)).parent
            rows = manifest(folder)
            early = rows.groupby("robot").cumcount() < TRAINING_DAYS
            model, later = jointdx.train(rows[early], robot=folder / "robot.toml"), rows[~early]
            found = jointdx.diagnose(model, later, events=folder / "events.csv")
        false = np.mean(
            [each.status != "healthy" for each, size in zip(found, later.severity, strict=True) if not size]
        )
        print(
            f"{preset} (simulated, seed {seed}): {false:.1%} of {sum(later.severity == 0)} healthy recordings flagged"
        )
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
            false, caught = (
                flagged(model, [simulate_recording(faults, **usual | change, seed=2000 + n) for n in range(25)])
                for faults in (None, {fault: 0.7})
            )
            print(f"{preset:10} {name:18} healthy flagged {false:4.0%}, {fault} caught {caught:4.0%} (simulated)")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    {"real": real, "fleets": fleets, "evidence": evidence, "conditions": conditions}[sys.argv[1]](*sys.argv[2:])
