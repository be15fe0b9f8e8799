"""Sources fed by hand, under a clock that the test turns."""

from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
from asyncua import ua

from jointdx.live.fleet.addresses import Address
from jointdx.live.fleet.fleet import OpcUa, Replay, Watched
from jointdx.live.judging.inbox import Inbox
from jointdx.live.sources.messages import Receiver
from jointdx.live.sources.opcua import Subscriber
from jointdx.live.sources.state import SourceState
from jointdx.recording import Block
from tests.live.watching import messages
from tests.signals import RATE, robot_frame

BEGAN_S = 1.8e9


@pytest.fixture
def ours(monkeypatch):
    clock = SimpleNamespace(now_s=BEGAN_S)
    clock.time = clock.monotonic = lambda: clock.now_s
    for module in "state", "sender_clock", "opcua":
        monkeypatch.setattr(f"jointdx.live.sources.{module}.time", clock)
    return clock


def stamps_in(inbox):
    taken = iter(lambda: inbox.take(timeout_s=0), None)
    return Block.joined([rows.block for _, rows in taken]).time_s - BEGAN_S


@pytest.fixture
def sender(model, ours):
    inbox = Inbox()
    source_state = SourceState(Watched("arm", model, Replay([])), inbox)
    receiver = Receiver(source_state)

    def send(starts_s, *, every_s=1.0, again=False):
        """Blocks of a second, each with samples of its own unless it is sent ``again``."""
        for start_s in starts_s:
            ours.now_s += every_s
            seed = start_s if again else int(ours.now_s - BEGAN_S) - 1
            [block] = messages(robot_frame("healthy", seed=seed, samples=400), rows=400, start=BEGAN_S + start_s)
            receiver.receive(block.encode())

    send(range(30))
    return SimpleNamespace(send=send, dropped=source_state.dropped, stamps=lambda: stamps_in(inbox))


@pytest.mark.parametrize("back_s", [25, 3600])
def test_a_clock_that_is_set_back_costs_ten_seconds_and_setting_it_right_one_block(sender, back_s, caplog):
    sender.send(range(30 - back_s, 50 - back_s))
    sender.send(range(50, 55))
    np.testing.assert_allclose(sender.stamps(), np.r_[0:12_000, 16_000:20_000, 20_400:22_000] / RATE, atol=2 / RATE)
    assert (sender.dropped["late"], sender.dropped["repeated"]) == (11, 0)
    assert f"set back, so {back_s} s are added" in caplog.text


def test_repeats_and_stragglers_are_dropped_under_a_clock_that_was_set_back(sender):
    sender.send(range(-70, -50))
    sender.send([29], every_s=0, again=True)
    sender.send([-60, 30], every_s=0)
    sender.send([-50])
    assert (sender.dropped["late"], sender.dropped["repeated"]) == (12, 1)
    assert sender.stamps()[-1] == pytest.approx(51, abs=0.01)


@pytest.mark.parametrize(
    ("starts_s", "pace"),
    [(range(30), {"again": True}), (range(-200, -100), {"every_s": 0.25}), ([-5] * 30, {})],
    ids=["repeats", "backlog", "stuck"],
)
def test_old_blocks_are_not_taken_for_a_clock_that_was_set_back(sender, starts_s, pace):
    sender.send(starts_s, **pace)
    assert len(sender.stamps()) == 30 * RATE


def test_an_opc_ua_server_is_followed_too(model, ours, monkeypatch):
    monkeypatch.setitem(vars(model.card.robot), "nodes", {name: f"ns=2;s={name}" for name in model.channels})
    inbox, source = Inbox(), OpcUa(Address("opc.tcp", "unused", 0), RATE)
    subscriber = Subscriber(SourceState(Watched("arm", model, source), inbox), source)
    for second in range(30):
        ours.now_s = BEGAN_S + second
        stamp = datetime.fromtimestamp(ours.now_s - 3600 * (second >= 10), UTC)
        for handle in range(1, 5):
            item = SimpleNamespace(ClientHandle=handle, Value=ua.DataValue(SourceTimestamp=stamp))
            subscriber.datachange_notification(None, 1.0, SimpleNamespace(monitored_item=item))
        subscriber._hand_over()
    assert stamps_in(inbox).tolist() == [*range(10), *range(20, 30)]
