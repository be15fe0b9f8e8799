"""A connection to an MQTT broker that comes back by itself."""

import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from jointdx.live.fleet.addresses import Address

_KEEPALIVE_S = 20
_LONGEST_WAIT_S = 10


def broker_client(address: Address, *, on_state: Callable[[str | None], None]) -> Client:
    """``on_state`` gets None at each connection, and a sentence at each failure."""
    client = Client(CallbackAPIVersion.VERSION2)
    if address.user:
        client.username_pw_set(address.user, address.password)
    if address.scheme == "mqtts":
        client.tls_set_context(ssl.create_default_context())
    client.reconnect_delay_set(max_delay=_LONGEST_WAIT_S)
    refused = False

    def on_connect(_client: Client, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
        nonlocal refused
        refused = reason.is_failure
        on_state(f"{address.server} refuses us ({reason}). Check the user and the password." if refused else None)

    def on_lost(*_: Any) -> None:
        if not refused:
            checks = "the broker and its certificate" if address.scheme == "mqtts" else "the broker"
            on_state(f"{address.server} can't be reached. Check {checks}.")

    client.on_connect, client.on_connect_fail, client.on_disconnect = on_connect, on_lost, on_lost
    client.connect_async(address.host, address.port, keepalive=_KEEPALIVE_S)
    return client


@contextmanager
def connected(client: Client) -> Iterator[None]:
    client.loop_start()
    try:
        yield
    finally:
        client.on_disconnect = None
        client.disconnect()
        client.loop_stop()
