"""A recording as a source: what a replay and a folder share."""

from collections.abc import Iterator

import numpy as np

from jointdx.data.entry import Entry
from jointdx.errors import InputError
from jointdx.io.stream import Stream
from jointdx.live.sources.channel_map import require_fit
from jointdx.live.sources.state import SourceState
from jointdx.recording import Block

_LONGEST_S = 366 * 86_400


def open_recording(entry: Entry, source_state: SourceState) -> Stream:
    model = source_state.robot.model
    stream = entry.open(model.card.robot, wanted=model.channels)
    require_fit(stream, source_state.robot)
    return stream


def pieces(stream: Stream, *, piece_s: float) -> Iterator[Block]:
    """No piece is empty, and every row has a stamp."""
    rows = max(1, round(piece_s * stream.known_clock().sample_rate))
    for block in stream.blocks:
        if not (stamped := np.isfinite(block.time_s)).all():
            block = Block(block.values[:, stamped], block.time_s[stamped])
        if (block.time_s > _LONGEST_S).any():
            raise InputError(f"{stream.name} has a clock that spans over a year. Correct its stamps.")
        for start in range(0, len(block.time_s), rows):
            yield block.part(start, start + rows)


def end_and_wait(source_state: SourceState) -> bool:
    """End the recording. False if the service stops before all of it is judged."""
    if source_state.stopping.is_set():
        return False
    judged = source_state.end()
    while not judged.wait(0.1):
        if source_state.stopping.is_set():
            return False
    return True
