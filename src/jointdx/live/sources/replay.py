"""Recordings played one after another, as if the robot ran now."""

import time

from jointdx.data.entry import Entry
from jointdx.errors import InputError
from jointdx.io.limits import OutOfMemoryError
from jointdx.live.fleet.fleet import Replay
from jointdx.live.sources.recordings import end_and_wait, open_recording, pieces
from jointdx.live.sources.state import SourceState
from jointdx.recording import Block

_PACED_PIECE_S, _FAST_PIECE_S = 0.25, 10.0
# A pause between two runs in a file is nothing to sit through.
_LONGEST_PAUSE_S = 1.0


def replay(source_state: SourceState, source: Replay) -> None:
    for entry in source.entries:
        try:
            _play(entry, source_state, source.speed)
        except OutOfMemoryError:
            raise
        except InputError as error:
            source_state.refuse(str(error), is_file=True)
        if not end_and_wait(source_state):
            return
    source_state.finished = True


def _play(entry: Entry, source_state: SourceState, speed: float) -> None:
    stream = open_recording(entry, source_state)
    clock = stream.known_clock()
    origin_s = source_state.next_start_s(time.time(), clock) - entry.start_s
    due_s, played_s = time.monotonic(), entry.start_s
    for values, time_s in pieces(stream, piece_s=_PACED_PIECE_S if speed else _FAST_PIECE_S):
        if speed:
            due_s += min(time_s[-1] - played_s, _LONGEST_PAUSE_S + len(time_s) / clock.sample_rate) / speed
            played_s = time_s[-1]
        if source_state.stopping.wait(due_s - time.monotonic()):
            return
        source_state.take(Block(values, origin_s + time_s), clock, wait=True)
