"""From a source's names to the model's channels, by the rules that hold for a file's columns."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from jointdx.channels import derivable_errors
from jointdx.errors import InputError
from jointdx.io.clock.rate import Clock
from jointdx.io.formats.registry import reading
from jointdx.io.names.columns import assign_columns
from jointdx.io.stream import Stream, arrangement, open_stream
from jointdx.io.table import table_of_arrays
from jointdx.live.fleet.fleet import Watched
from jointdx.model.diagnosing import mismatch_of
from jointdx.recording import Block

# A period is held in memory at the source's rate.
_FASTEST_TIMES = 64


class ChannelMap(NamedTuple):
    names: list[str]
    """Those that the model needs."""
    arrange: Callable[[Block], Block]
    """From a row for each of ``names`` to a row for each of the model's channels."""
    clock: Clock


def channel_map_of(names: Sequence[str], *, sample_rate: float, robot: Watched) -> ChannelMap:
    """Raises :class:`jointdx.InputError` if the model can't use these signals."""
    card = robot.model.card
    blank = dict.fromkeys(names, np.zeros(2))
    with reading(robot.name):
        [roles] = assign_columns([table_of_arrays(blank)], card.robot, name=robot.name).roles
    # A source has its own clock, whatever else it sends.
    for clock in roles.clocks:
        del blank[clock.column]
    stream = open_stream(blank, name=robot.name, robot=card.robot, sample_rate=sample_rate, wanted=robot.model.channels)
    require_fit(stream, robot)
    derived = derivable_errors(stream.columns)
    terms = list(dict.fromkeys(term for channel in stream.channels for term in derived.get(channel, (channel,))))
    return ChannelMap(
        [stream.columns[term] for term in terms], arrangement(terms, stream.channels), stream.known_clock()
    )


def require_fit(stream: Stream, robot: Watched) -> None:
    if mismatch := mismatch_of(robot.model.card, stream):
        raise InputError(f"{stream.name} can't be judged: {mismatch}.")
    if (rate := stream.known_clock().sample_rate) > _FASTEST_TIMES * robot.model.sample_rate:
        raise InputError(
            f"{stream.name} can't be judged: it is sampled at {rate:g} Hz, over {_FASTEST_TIMES} times the model's "
            "rate. Check the stated rate, or sample more slowly."
        )
