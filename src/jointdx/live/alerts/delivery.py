"""Taking the stored notices to a webhook or a topic: in order, and again until each is taken."""

import json
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

import httpx

from jointdx.live.fleet.addresses import Address
from jointdx.live.fleet.fleet import Fleet, Webhook
from jointdx.live.history.tables import History

log = logging.getLogger(__name__)

_POLL_S = 0.2
_LONGEST_WAIT_S = 30.0
_TIMEOUT_S = 10.0

Send = Callable[[dict[str, Any]], str | None]
"""Gives None once the receiver has the notice, and otherwise why not."""


class Notifier:
    def __init__(self, route: str, connect: Callable[[], AbstractContextManager[Send]]) -> None:
        self.route, self._connect = route, connect
        self.trouble: str | None = None
        self.failures = 0

    def run(self, history: History, stopping: threading.Event) -> None:
        wait_s = 0.0
        with self._connect() as send:
            while not stopping.wait(wait_s):
                if (waiting := history.next_notice(self.route)) is None:
                    wait_s = _POLL_S
                    continue
                number, notice = waiting
                before, self.trouble = self.trouble, send(notice)
                if self.trouble is None:
                    history.delivered(number)
                    wait_s = 0
                    continue
                if self.trouble != before:
                    log.warning("Alerts wait, and will be sent again: %s", self.trouble)
                self.failures += 1
                wait_s = min(max(2 * wait_s, _POLL_S), _LONGEST_WAIT_S)


def notifiers(fleet: Fleet) -> list[Notifier]:
    found = [Notifier("webhook", partial(_to_webhook, fleet.webhook))] if fleet.webhook else []
    return found + ([Notifier("mqtt", partial(_to_topic, fleet.alert_topic))] if fleet.alert_topic else [])


@contextmanager
def _to_webhook(webhook: Webhook) -> Iterator[Send]:
    def send(notice: dict[str, Any]) -> str | None:
        # No message holds the address, since that is often the secret.
        try:
            with client.stream("POST", webhook.url, json=notice, headers={"Idempotency-Key": notice["id"]}) as answer:
                return None if answer.is_success else f"The webhook answers {answer.status_code}. Check its receiver."
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return f"The webhook can't be reached ({type(error).__name__}). Check its address and its receiver."

    headers = {"Authorization": f"Bearer {webhook.token}"} if webhook.token else {}
    with httpx.Client(headers=headers, timeout=_TIMEOUT_S) as client:
        yield send


@contextmanager
def _to_topic(address: Address) -> Iterator[Send]:
    from jointdx.live.broker import broker_client, connected

    trouble: str | None = f"{address.server} hasn't answered yet."
    handed_over = None
    acknowledged = threading.Event()

    def on_state(state: str | None) -> None:
        nonlocal trouble
        trouble = state

    def send(notice: dict[str, Any]) -> str | None:
        nonlocal handed_over
        # The client itself sends a message again after a reconnection, so each is handed to it once.
        if notice["id"] != handed_over:
            if trouble:
                return trouble
            acknowledged.clear()
            client.publish(address.path, json.dumps(notice), qos=1)
            handed_over = notice["id"]
        if acknowledged.wait(_TIMEOUT_S):
            return None
        return trouble or f"{address.server} doesn't acknowledge. Check the broker."

    client = broker_client(address, on_state=on_state)
    client.on_publish = lambda *_: acknowledged.set()
    with connected(client):
        yield send
