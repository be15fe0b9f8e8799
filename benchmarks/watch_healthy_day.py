"""Replays healthy simulated robots through `watch` as fast as it goes, with default settings, and counts the alerts.

The model learns from other days of the same robots. Each robot gets a new payload every half hour, and its joints warm
and cool through the day.
"""

import argparse
import math
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import jointdx
from jointdx.data.entry import Entry
from jointdx.live.fleet.fleet import Fleet, Replay, Watched
from jointdx.live.service import Service
from jointdx.simulation import PRESETS, RIGS, simulate_recording

RUN_S = 60
PAYLOAD_EVERY_S = 1800
TRAINING_RUNS = 120


def run(rig, rng, *, robot, payload_kg, temperature_c, label="healthy"):
    seed = int(rng.integers(2**63))
    return simulate_recording(
        {label: 0.7}, rig=rig, payload_kg=payload_kg, temperature_c=temperature_c, robot=robot, seed=seed
    )


def trained(preset, *, robots, labelled):
    rig, rng = RIGS[preset], np.random.default_rng(0)
    faults = [label for label in PRESETS[preset].labels if label != "healthy"] if labelled else []
    labels = ["healthy"] * TRAINING_RUNS + faults * (TRAINING_RUNS // 4)
    runs = [
        run(
            rig,
            rng,
            robot=1 + n % robots,
            payload_kg=rng.uniform(*PRESETS[preset].payload_kg),
            temperature_c=rng.uniform(30, 50),
            label=label,
        )
        for n, label in enumerate(labels)
    ]
    return jointdx.train(runs, labels=labels, robot=rig.robot)


def day_of(preset, robot, *, hours):
    rig, rng = RIGS[preset], np.random.default_rng([1, robot])
    rig = replace(rig, samples=round(RUN_S * rig.sample_rate))
    for start_s in range(0, round(3600 * hours), RUN_S):
        if start_s % PAYLOAD_EVERY_S == 0:
            payload_kg = rng.uniform(*PRESETS[preset].payload_kg)
        temperature_c = 40 - 8 * math.cos(2 * math.pi * start_s / 86_400)
        yield Entry(run(rig, rng, robot=robot, payload_kg=payload_kg, temperature_c=temperature_c), f"robot-{robot}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", choices=["wear", "cobot-wear"], default="cobot-wear")
    parser.add_argument("--robots", type=int, default=3)
    parser.add_argument("--hours", type=float, default=24, help="of each robot")
    parser.add_argument("--labelled", action="store_true", help="train on the preset's faults too")
    options = parser.parse_args()
    model = trained(options.preset, robots=options.robots, labelled=options.labelled)
    robots = [
        Watched(f"robot-{n}", model, Replay(day_of(options.preset, n, hours=options.hours), speed=0))
        for n in range(1, options.robots + 1)
    ]
    statuses, alerts, began_s = Counter(), [], time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        fleet = Fleet(robots, Path(folder, "history.sqlite"))
        with Service(fleet, on_verdict=lambda v: statuses.update([v.status]), on_alert=alerts.append) as service:
            while not service.finished and not service.stopping.wait(0.5):
                pass
    raised = [alert.message for alert in alerts if alert.cleared_s is None]
    print(f"{options.robots} simulated robots ({options.preset}) × {options.hours:g} h")
    print(f"took {time.monotonic() - began_s:.0f} s")
    print(f"verdicts: {dict(statuses)}")
    print(f"alerts raised: {len(raised)}", *raised, sep="\n")


if __name__ == "__main__":
    main()
