"""A block of samples as a JSON message. docs/sources.md describes it."""

import base64
from collections import deque
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from jointdx.arrays import FloatArray
from jointdx.errors import InputError
from jointdx.io.limits import MAX_CHANNELS
from jointdx.live.sources.channel_map import ChannelMap, channel_map_of
from jointdx.live.sources.sender_clock import SenderClock
from jointdx.live.sources.state import SourceState
from jointdx.recording import Block
from jointdx.signal.resampling import same_rate

LARGEST_BYTES = 4 << 20
_REMEMBERED = 1024

_Name = Annotated[str, Field(max_length=200)]


class _Message(BaseModel):
    model_config = ConfigDict(strict=True)

    start: Annotated[float, Field(ge=0, allow_inf_nan=False)]
    sample_rate: Annotated[float, Field(ge=0.01, allow_inf_nan=False)]
    channels: Annotated[
        dict[_Name, str | Annotated[list[float | None], Field(fail_fast=True)]],
        Field(min_length=1, max_length=MAX_CHANNELS),
    ]


class Receiver:
    """Takes one robot's messages to its source state. One that is wrong is counted and dropped."""

    def __init__(self, source_state: SourceState, *, jitter_s: float = 0.0) -> None:
        self._source_state, self._jitter_s = source_state, jitter_s
        self._clock = SenderClock(source_state)
        self._taken: deque[int] = deque(maxlen=_REMEMBERED)
        """Hashes of whole messages, since a clock that is set back gives the same start to other samples."""
        self._names: frozenset[str] = frozenset()
        self._sample_rate = 1.0
        self._layout: ChannelMap | str = ""
        """Or why there is none."""
        self._run_start_s, self._run_rows = -np.inf, 0

    def receive(self, payload: bytes | bytearray) -> None:
        source_state = self._source_state
        if len(payload) > LARGEST_BYTES:
            return source_state.drop(
                "oversized", f"it has {len(payload)} bytes, and the limit is 4 MB. Send shorter blocks"
            )
        try:
            message = _Message.model_validate_json(payload)
            layout = self._layout_of(message)
            if isinstance(layout, str):
                return source_state.refuse(layout)
            values = np.stack([_samples(message.channels[name]) for name in layout.names], dtype=np.float64)
        except ValidationError as error:
            first = error.errors()[0]
            return source_state.drop(
                "malformed", f"{'.'.join(map(str, first['loc'][:2]))[:80] or 'it'}: {first['msg']}"
            )
        except ValueError:
            return source_state.drop("malformed", "its channels must be equally long: numbers, or float32 in base64")
        if not values.size:
            return source_state.drop("malformed", "it holds no samples")
        if (fingerprint := hash(bytes(payload))) in self._taken:
            return source_state.drop("repeated", "the same block came before")
        run_start_s, before = self._place(message)
        time_s = run_start_s + (before + np.arange(values.shape[1])) / message.sample_rate
        if not source_state.believes(time_s[-1]):
            return None
        time_s += self._clock.shift_s(time_s[0], time_s[-1])
        if time_s[0] <= source_state.latest_s:
            behind_s = source_state.latest_s - time_s[0]
            return source_state.drop(
                "late", f"it starts {behind_s:.5g} s before the newest sample. Check the sender's clock"
            )
        self._taken.append(fingerprint)
        self._run_start_s, self._run_rows = run_start_s, before + len(time_s)
        return source_state.take(layout.arrange(Block(values, time_s)), layout.clock)

    def _place(self, message: _Message) -> tuple[float, int]:
        """The start of the block's run, and the rows before it. Within the jitter, it follows the block before."""
        expected_s = self._run_start_s + self._run_rows / message.sample_rate
        if abs(message.start - expected_s) < self._jitter_s:
            return self._run_start_s, self._run_rows
        return message.start, 0

    def _layout_of(self, message: _Message) -> ChannelMap | str:
        if message.channels.keys() != self._names or not same_rate(message.sample_rate, self._sample_rate):
            self._names, self._sample_rate = frozenset(message.channels), message.sample_rate
            try:
                self._layout = channel_map_of(
                    sorted(self._names), sample_rate=self._sample_rate, robot=self._source_state.robot
                )
            except InputError as error:
                self._layout = str(error)
        return self._layout


def _samples(channel: str | list[float | None]) -> FloatArray:
    if isinstance(channel, str):
        return np.frombuffer(base64.b64decode(channel, validate=True), "<f4")
    return np.array(channel, np.float64)
