"""Real arms' healthy logs, with faults ADDED to one joint's effort: what is caught, and how well friction is measured.

python benchmarks/real_arms.py FOLDER [TASK ...]

FOLDER holds arms/TASK.csv, laid out as real_tasks.py describes, and friction.csv, with the columns set, joint, channel
and friction: each joint's mean friction in its channel's unit. A task named SET-plain hides the expected current.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from real_tasks import diagnose_task, read_tasks

MOVING_RAD_S = 0.03


def added_faults(angle, speed, effort, friction, rng):
    """What each adds to the effort. ``friction`` is the healthy joint's mean."""
    moving = np.abs(speed) > MOVING_RAD_S
    dry, viscous = friction * np.tanh(speed / 0.02), friction * speed / np.abs(speed[moving]).mean()
    share, travel = rng.uniform(), np.ptp(angle[moving])
    from_spot = (angle - rng.choice(angle[moving])) / (travel / 20)
    return {
        "friction +50%": (share * dry + (1 - share) * viscous) / 2,
        "dry friction": dry / 2,
        "viscous friction": viscous / 2,
        "friction one way": dry * (speed * np.sign(speed[rng.choice(np.flatnonzero(moving))]) > 0),
        "friction with load": dry * np.abs(effort) / np.abs(effort[moving]).mean() / 2,
        "narrow spot": 2 * dry * np.exp(-(from_spot**2) / 2),
        "motor 20% weaker": effort / 0.8 - effort,
    }


def cases_of(signals, sample_rate, frictions, rng):
    """The healthy log, and then each fault in two of its moving joints: (fault, joint, signals)."""
    yield "healthy", None, signals
    in_degrees = signals.filter(like=".position").abs().max(axis=None) > 4 * np.pi
    motions = []
    for row in frictions.itertuples():
        angle = signals[f"{row.joint}.position"].to_numpy(float) * (np.pi / 180 if in_degrees else 1)
        speed = np.gradient(angle) * sample_rate
        if f"{row.joint}.speed" in signals:
            speed = signals[f"{row.joint}.speed"].to_numpy(float) * (np.pi / 180 if in_degrees else 1)
        if np.mean(np.abs(speed) > MOVING_RAD_S) > 0.2:
            motions.append((row, angle, speed))
    for row, angle, speed in (motions[n] for n in rng.permutation(len(motions))[:2]):
        effort = signals[row.channel].to_numpy(float)
        for fault, added in added_faults(angle, speed, effort, row.friction, rng).items():
            yield fault, row.joint, signals.assign(**{row.channel: effort + added})


def figures(folds, frictions, *, plain):
    rng, caught, healthy, rises = np.random.default_rng(0), [], [], []

    def logged(span):
        return span._replace(signals=span.signals.filter(regex="^(?!.*target_)") if plain else span.signals)

    for fold in folds:
        cases = [case for s in map(logged, fold.test) for case in cases_of(s.signals, fold.sample_rate, frictions, rng)]
        test = [fold.test[0]._replace(signals=signals) for *_, signals in cases]
        diagnoses, _ = diagnose_task([fold._replace(train=[*map(logged, fold.train)], test=test)])
        for (fault, joint, _), found in zip(cases, diagnoses, strict=True):
            if fault == "healthy":
                sound = found
                healthy += found.friction.values()
                continue
            caught.append((fault, found.abnormal_joints == [joint]))
            if fault == "friction +50%":
                known = joint in found.friction and joint in sound.friction
                rises.append(found.friction[joint].change - sound.friction[joint].change if known else np.nan)
    by_fault = pd.DataFrame(caught).groupby(0, sort=False)[1].mean().to_dict()
    return by_fault | {
        "healthy joints within 15 points": np.mean([abs(own.change) <= 0.15 for own in healthy]),
        "their intervals hold zero": np.mean([own.low <= 0 <= own.high for own in healthy]),
        "their median detectable rise": np.median([own.detectable for own in healthy]),
        "+50% reads as 30 to 70": np.mean([0.3 <= rise <= 0.7 for rise in rises]),
    }


def main(folder, *names):
    tasks, frictions = read_tasks(folder, kind="arms"), pd.read_csv(Path(folder, "friction.csv"))
    table = {
        name: figures(tasks[name], frictions[frictions.set == name.partition("-")[0]], plain=name.endswith("-plain"))
        for name in names or tasks
    }
    print("In percent. The logs are real, and the faults added.")
    print((100 * pd.DataFrame(table)).round().to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
