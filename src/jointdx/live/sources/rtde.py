"""Universal Robots' RTDE, protocol version 2. It asks for outputs, and has no way to set up an input or send one."""

import socket
import struct
import time
from collections.abc import Iterator
from itertools import chain

import numpy as np

from jointdx.errors import InputError
from jointdx.io.names.conventions import RTDE_WIDTHS
from jointdx.live.fleet.fleet import Rtde
from jointdx.live.sources.channel_map import ChannelMap, channel_map_of
from jointdx.live.sources.state import SourceState
from jointdx.recording import Block

_HEADER = struct.Struct(">HB")
"""A package's size, with this header, and its type."""
_PROTOCOL, _VERSION, _OUTPUTS, _START, _DATA = b"VvOSU"
_TIMEOUT_S = 5.0
_RETRY_S = 1.0
_BLOCK_S = 0.1
_LONGEST_STEP_S = 60.0


class _Link:
    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._unread = connection, b""

    def ask(self, kind: int, payload: bytes = b"") -> bytes:
        self._connection.sendall(_HEADER.pack(_HEADER.size + len(payload), kind) + payload)
        # The controller may send text messages at any time.
        return next(answer for answered, answer in self.packages() if answered == kind)

    def packages(self) -> Iterator[tuple[int, bytes]]:
        """Every one, however far behind the reader is: a spectrum needs them all."""
        while True:
            size, kind = _HEADER.unpack(self._read(_HEADER.size))
            if size < _HEADER.size:
                raise ConnectionError("it doesn't speak RTDE")
            yield kind, self._read(size - _HEADER.size)

    def _read(self, size: int) -> bytes:
        while len(self._unread) < size:
            if not (more := self._connection.recv(1 << 14)):
                raise ConnectionError("it closed the connection")
            self._unread += more
        wanted, self._unread = self._unread[:size], self._unread[size:]
        return wanted


def listen_to_controller(source_state: SourceState, source: Rtde) -> None:
    address = source.address
    while True:
        try:
            with socket.create_connection((address.host, address.port), _TIMEOUT_S) as connection:
                _listen(_Link(connection), source_state, source)
        except InputError as error:
            source_state.report(None)
            source_state.refuse(str(error))
        except OSError as error:
            source_state.report(f"{address.server} can't be heard ({error.strerror or error}). Check the controller.")
        if source_state.stopping.wait(_RETRY_S):
            return


def _listen(link: _Link, source_state: SourceState, source: Rtde) -> None:
    if link.ask(_PROTOCOL, struct.pack(">H", 2)) != b"\x01":
        raise ConnectionError("it refuses RTDE version 2")
    control_hz = 500 if int.from_bytes(link.ask(_VERSION)[:4]) >= 5 else 125
    # It sends every so many of its control cycles.
    sample_rate = control_hz / max(
        1, int(1.01 * control_hz / (source.sample_rate or source_state.robot.model.sample_rate))
    )
    layout = channel_map_of(_columns(list(RTDE_WIDTHS)), sample_rate=sample_rate, robot=source_state.robot)
    fields = [field for field in RTDE_WIDTHS if set(_columns([field])) & set(layout.names)]

    recipe = link.ask(_OUTPUTS, struct.pack(">d", sample_rate) + ",".join(["timestamp", *fields]).encode())
    types = recipe[1:].decode(errors="replace").split(",")
    if types != ["DOUBLE", *(f"VECTOR{RTDE_WIDTHS[field]}D" for field in fields)]:
        lacking = [field for field, kind in zip(fields, types[1:], strict=False) if kind == "NOT_FOUND"]
        raise InputError(
            f"{source_state.robot.name} can't be judged: its controller doesn't give {', '.join(lacking or fields)}. "
            "Train on the fields that it has."
        )
    if link.ask(_START) != b"\x01":
        raise ConnectionError("it refuses to start")
    source_state.report(None)
    _stream(link, source_state, layout, recipe_id=recipe[:1], columns=_columns(fields))


def _columns(fields: list[str]) -> list[str]:
    """As the maker's logger names them."""
    return list(chain.from_iterable((f"{field}_{n}" for n in range(RTDE_WIDTHS[field])) for field in fields))


def _stream(
    link: _Link, source_state: SourceState, layout: ChannelMap, *, recipe_id: bytes, columns: list[str]
) -> None:
    picked = [1 + columns.index(name) for name in layout.names]
    rows: list[bytes] = []
    offset_s = last_s = None

    def hand_over() -> None:
        if rows:
            table = np.frombuffer(b"".join(rows), ">f8").reshape(len(rows), -1).T.astype(np.float64)
            source_state.take(layout.arrange(Block(table[picked], table[0] + offset_s)), layout.clock)
            rows.clear()

    try:
        for kind, payload in link.packages():
            if source_state.stopping.is_set():
                return
            if kind != _DATA:
                continue
            whole = payload[:1] == recipe_id and len(payload) == 1 + 8 * (1 + len(columns))
            [stamp_s] = struct.unpack_from(">d", payload, 1) if whole else [np.nan]
            if not 0 <= stamp_s < 2**32:
                source_state.drop("malformed", "a package doesn't match the fields that were asked for")
            elif last_s is not None and abs(stamp_s - last_s) > _LONGEST_STEP_S:
                raise ConnectionError("its clock jumped")
            elif last_s is not None and stamp_s <= last_s:
                source_state.drop("repeated" if stamp_s == last_s else "late", "a package's timestamp isn't new")
            else:
                if offset_s is None:  # The controller counts from its own start.
                    offset_s = source_state.next_start_s(time.time(), layout.clock) - stamp_s
                last_s = stamp_s
                rows.append(payload[1:])
                if len(rows) >= _BLOCK_S * layout.clock.sample_rate:
                    hand_over()
    finally:
        hand_over()
        source_state.end()
