"""A few simulated robots to watch, one of which wears out."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

from jointdx.data.entry import Entry
from jointdx.files import require_empty
from jointdx.labels import HEALTHY
from jointdx.live.fleet.fleet import Fleet, Replay, Watched
from jointdx.model.training import train
from jointdx.progress import track
from jointdx.recording import Recording
from jointdx.simulation import RIGS, simulate_recording

FAILING = "cell-2"
FAULT = "j2:sun_pitting"
_ROBOTS = ("cell-1", FAILING, "cell-3", "cell-4")
_RIG = RIGS["wear"]
_TRAINING_PER_LABEL = 40
_SPEED = 4.0
_HEALTHY_RUNS, _WEARING_RUNS = 15, 15
_LASTING_S = 15.0


def demo_fleet(folder: Path) -> Fleet:
    """Trains on these robots' simulated past. Leaves ``model.jdx`` and the history in a new or empty folder."""
    require_empty(folder)
    rng = np.random.default_rng(0)
    labels = [HEALTHY, FAULT] * _TRAINING_PER_LABEL
    past = [
        _run(rng, robot=n // 2 % len(_ROBOTS), severity=rng.uniform(0.4, 1) * (label == FAULT))
        for n, label in enumerate(track(labels, "Simulating"))
    ]
    model = train(past, labels=labels, robot=_RIG.robot)
    model.save(folder / "model.jdx")
    robots = [Watched(name, model, Replay(_running(n), _SPEED), lasting_s=_LASTING_S) for n, name in enumerate(_ROBOTS)]
    return Fleet(robots, folder / "history.sqlite")


def _running(robot: int) -> Iterator[Entry]:
    rng, name = np.random.default_rng([1, robot]), _ROBOTS[robot]
    for number in count():
        worn = float(np.clip((number - _HEALTHY_RUNS) / _WEARING_RUNS, 0, 0.9))
        yield Entry(_run(rng, robot=robot, severity=worn * (name == FAILING)), name)


def _run(rng: np.random.Generator, *, robot: int, severity: float) -> Recording:
    channels = simulate_recording(
        {FAULT: severity},
        rig=_RIG,
        payload_kg=rng.uniform(3, 7),
        temperature_c=rng.uniform(35, 45),
        robot=robot + 1,
        seed=int(rng.integers(2**63)),
    )
    return Recording(np.stack(list(channels.values())), list(channels), _RIG.sample_rate, simulated=True)
