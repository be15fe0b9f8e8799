"""A real arm's logs, spoiled as loggers spoil them: does each verdict stay, and is a logger's change named?

python benchmarks/spoiled_logs.py FOLDER [TASK]

FOLDER is laid out as for real_arms.py, and TASK is ur10e by default. Doubled friction is ADDED to one joint.
"""

import logging
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from real_arms import cases_of
from real_tasks import read_tasks

import jointdx


def changed(log, pattern, change):
    return log.assign(**{name: change(log[name]) for name in log.filter(regex=pattern)})


def with_one(log, pattern, value):
    return changed(log, pattern, lambda own: own.mask(own.index == len(own) // 2, value))


def with_waits(log):
    """Where the arm has stood for ten rows, it stands for a second more."""
    is_still = (log.filter(like=".position").diff().abs().max(axis=1).rolling(10).max() < 1e-4).to_numpy()
    starts = np.flatnonzero(is_still[1:] & ~is_still[:-1]) + 1
    rate, repeats = round(1 / log.time[1]), np.ones(len(log), int)
    repeats[starts[:5]] = rate
    longer = log.loc[log.index.repeat(repeats)].reset_index(drop=True)
    # A sensor keeps its noise at rest.
    noise = np.random.default_rng(0).normal(0, 0.005, len(longer)) * (repeats > 1).repeat(repeats)
    return changed(longer, r"\.current$", lambda own: own + noise).assign(time=np.arange(len(longer)) / rate)


def four_times_as_fast(log):
    rows = np.arange(4 * len(log) - 3) / 4
    return pd.DataFrame({name: np.interp(rows, log.index, log[name]) for name in log})


def swapped(log, pattern):
    names = {"j2": "j3", "j3": "j2"}
    return log.rename(columns={name: names[name[:2]] + name[2:] for name in log.filter(regex=f"j[23].*{pattern}")})


def spoilings(rng):
    """The harmless ones, and those that must be named as the logger's doing."""
    harmless = {
        "none": lambda log: log,
        "stamps jitter by a tenth": lambda log: log.assign(
            time=log.time + log.time[1] * rng.uniform(-0.1, 0.1, len(log))
        ),
        "angles in every fourth row": lambda log: changed(
            log, r"\.position", lambda own: own.where(own.index % 4 == 0)
        ),
        "angles with four decimals": lambda log: changed(log, r"\.position", lambda own: own.round(4)),
        "angles wrap at half a turn": lambda log: changed(
            log, r"\.position", lambda own: (own + np.pi) % (2 * np.pi) - np.pi
        ),
        "angles wrap at zero": lambda log: changed(log, r"\.position", lambda own: own % (2 * np.pi)),
        "four times as fast": four_times_as_fast,
        "longer waits": with_waits,
        "one wild current": lambda log: with_one(log, r"j2\.current$", 327.0),
        "7 rows of 2,000 lost": lambda log: log.drop(rng.choice(len(log), max(1, 7 * len(log) // 2000))),
        "a flag": lambda log: log.assign(Robot_ProtectiveStop=0),
        "velocity for speed": lambda log: log.rename(columns=lambda name: name.replace("speed", "velocity")),
        "columns in another order": lambda log: log[rng.permutation(log.columns)],
    }
    loggers = {
        "currents in mA": lambda log: changed(log, "current", lambda own: 1000 * own),
        "currents ten times as large": lambda log: changed(log, "current", lambda own: 10 * own),
        "angles in degrees": lambda log: changed(log, "position|speed", np.degrees),
        "j2's current with the other sign": lambda log: changed(log, "j2.*current", np.negative),
        "j2's and j3's currents swapped": lambda log: swapped(log, "current"),
        "j2 and j3 swapped": lambda log: swapped(log, ""),
    }
    return harmless, loggers


def main(folder, task="ur10e"):
    logging.disable(logging.WARNING)
    frictions, rng, rows = pd.read_csv(Path(folder, "friction.csv")), np.random.default_rng(0), []
    frictions, (harmless, loggers) = frictions[frictions.set == task], spoilings(rng)
    for train, test, rate in read_tasks(folder, kind="arms")[task]:
        model = jointdx.train([s.signals for s in train], groups=[s.group for s in train], sample_rate=rate)
        for span in test:
            sound = span.signals.reset_index(drop=True).assign(time=np.arange(len(span.signals)) / rate)
            _, joint, worn = next(
                (c for c in cases_of(sound, rate, frictions, rng) if c[0] == "friction +50%"), [None] * 3
            )
            for name, spoil in (harmless | loggers).items():
                found = model.diagnose(spoil(sound))
                rows.append(
                    {"spoiling": name, "healthy": found.status == "healthy", "blamed": bool(found.abnormal_joints)}
                )
                if joint and name in harmless:
                    doubled = model.diagnose(spoil(sound + 2 * (worn - sound)))
                    rows[-1]["doubled friction blamed"] = float(doubled.abnormal_joints == [joint])
    print("In percent of the logs, which are real. The spoilings and the friction are added.")
    print((100 * pd.DataFrame(rows).groupby("spoiling", sort=False).mean()).round().to_string(na_rep=""))


if __name__ == "__main__":
    main(*sys.argv[1:])
