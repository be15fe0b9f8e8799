"""Scoring stretches. For a large fleet that is done in other processes, which never hold up the sources."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from joblib import cpu_count

from jointdx.live.fleet.fleet import Watched
from jointdx.model.inspection import Scored
from jointdx.model.model import Model
from jointdx.model.scoring import score_stretches
from jointdx.recording import Stretch

_ROBOTS_FOR_A_PROCESS = 10
# Beyond this, reading the sources is the limit.
_MOST_PROCESSES = 4

Score = Callable[[Watched, list[Stretch]], list[Scored]]


def score_here(robot: Watched, stretches: list[Stretch]) -> list[Scored]:
    return score_stretches(robot.model.card, robot.model.fitted, stretches)


def shares_of(robots: Sequence[Watched]) -> list[Sequence[Watched]]:
    """The fleet in parts that are scored side by side."""
    count = max(1, min(len(robots) // _ROBOTS_FOR_A_PROCESS, cpu_count(), _MOST_PROCESSES))
    return [robots[first::count] for first in range(count)]


@contextmanager
def scoring(robots: Sequence[Watched]) -> Iterator[Score]:
    if len(robots) < _ROBOTS_FOR_A_PROCESS:
        yield score_here
        return
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=[theirs, {robot.name: robot.model for robot in robots}])

    def score(robot: Watched, stretches: list[Stretch]) -> list[Scored]:
        ours.send((robot.name, stretches))
        return ours.recv()

    with theirs:
        process.start()
    try:
        with ours:
            # Its start takes a second or two, which the first verdicts would otherwise wait for.
            score(robots[0], [])
            yield score
    finally:
        process.join()


def _serve(connection: Connection, models: Mapping[str, Model]) -> None:
    """It ends when the pipe does, so it neither outlives a service that was killed nor goes before one that stops."""
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError):
        while True:
            robot, stretches = connection.recv()
            connection.send(score_stretches(models[robot].card, models[robot].fitted, stretches))
