"""Robots that publish to an MQTT broker. Those on one broker share a connection."""

import threading
from collections.abc import Sequence
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from jointdx.live.broker import broker_client, connected
from jointdx.live.fleet.addresses import Address
from jointdx.live.fleet.fleet import Mqtt
from jointdx.live.sources.messages import Receiver
from jointdx.live.sources.state import SourceState


def listen_to_broker(broker: Address, robots: Sequence[tuple[SourceState, Mqtt]], stopping: threading.Event) -> None:
    receivers = {
        source.address.path: Receiver(source_state, jitter_s=source.jitter_s) for source_state, source in robots
    }

    def on_state(trouble: str | None) -> None:
        if trouble is None:
            # A broker that restarts forgets its subscriptions.
            client.subscribe([(topic, 1) for topic in receivers])
        else:
            for source_state, _ in robots:
                source_state.report(trouble)

    def on_subscribe(_client: Client, _data: Any, _id: int, answers: list[ReasonCode], _properties: Any) -> None:
        for (source_state, source), answer in zip(robots, answers, strict=False):
            refusal = f"{broker.server} refuses the topic {source.address.path}. Check the user's rights."
            source_state.report(refusal if answer.is_failure else None)

    def on_message(_client: Client, _data: Any, message: MQTTMessage) -> None:
        if receiver := receivers.get(message.topic):
            receiver.receive(message.payload)

    client = broker_client(broker, on_state=on_state)
    client.on_subscribe, client.on_message = on_subscribe, on_message
    # Otherwise one message could end the client's thread, and with it every robot on this broker.
    client.suppress_exceptions = True
    with connected(client):
        stopping.wait()
