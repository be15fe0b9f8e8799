"""An OPC UA server, through a subscription to the nodes that the robot file names. Nothing is written to it."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from datetime import UTC

from asyncua import Client, Node, ua
from asyncua.common.subscription import DataChangeNotif
from asyncua.crypto import security_policies

from jointdx.errors import InputError
from jointdx.live.fleet.fleet import OpcUa
from jointdx.live.sources.channel_map import channel_map_of
from jointdx.live.sources.rows import RowBuilder
from jointdx.live.sources.sender_clock import SenderClock
from jointdx.live.sources.state import SourceState

_PUBLISH_S = 0.1
_QUEUED_S = 10.0
_TIMEOUT_S = 10.0
_RETRY_S = 1.0
# Servers lock an account after a few wrong passwords in a short time.
_LOGIN_RETRY_S = 300.0
_LOGIN_REFUSALS = (ua.StatusCodes.BadUserAccessDenied, ua.StatusCodes.BadIdentityTokenRejected)
_OVERFLOW_BITS = 0x480

# It would log a traceback at every lost connection, which the source's state reports in a sentence.
logging.getLogger("asyncua").addHandler(logging.NullHandler())


class Subscriber:
    def __init__(self, source_state: SourceState, source: OpcUa) -> None:
        """Raises :class:`jointdx.InputError` if the robot file's nodes don't fit the model."""
        self._source_state, self._source, self._clock = source_state, source, SenderClock(source_state)
        nodes = source_state.robot.model.card.robot.nodes
        self._layout = channel_map_of(list(nodes), sample_rate=source.sample_rate, robot=source_state.robot)
        self._nodes = [_node_id(nodes[name], name) for name in self._layout.names]
        self._rows = RowBuilder(len(self._nodes), sample_rate=source.sample_rate)

    def run(self) -> None:
        source_state, server = self._source_state, self._source.address.server
        while True:
            wait_s = _RETRY_S
            try:
                asyncio.run(self._listen())
            except InputError as error:
                source_state.report(None)
                source_state.refuse(str(error))
            except Exception as error:  # The library raises every kind.
                cause = getattr(error, "strerror", None) or type(error).__name__
                if isinstance(error, ua.UaStatusCodeError) and error.code in _LOGIN_REFUSALS:
                    source_state.report(f"{server} refuses us ({cause}). Check the user and the password.")
                    wait_s = _LOGIN_RETRY_S
                else:
                    source_state.report(
                        f"{server} can't be heard ({cause}). Check the server and its security settings."
                    )
            source_state.end()
            if source_state.stopping.wait(wait_s):
                return

    async def _listen(self) -> None:
        address, source_state = self._source.address, self._source_state
        client = Client(f"{address.server}/{address.path}", timeout=_TIMEOUT_S, watchdog_intervall=_TIMEOUT_S)
        client.application_uri = "urn:jointdx"
        if address.user and address.password:
            client.set_user(address.user)
            client.set_password(address.password)
        if security := self._source.security:
            await client.set_security(
                getattr(security_policies, f"SecurityPolicy{security.policy}"),
                security.certificate,
                security.key,
                server_certificate=str(security.server_certificate) if security.server_certificate else None,
                mode=ua.MessageSecurityMode[security.mode],
            )
        self._rows = RowBuilder(len(self._nodes), sample_rate=self._source.sample_rate)
        await client.connect()
        try:
            subscription = await client.create_subscription(1000 * _PUBLISH_S, self)
            answers = await subscription.create_monitored_items(map(self._request, range(len(self._nodes))))
            for name, node, answer in zip(self._layout.names, self._nodes, answers, strict=True):
                if isinstance(answer, ua.StatusCode):
                    raise InputError(
                        f"{source_state.robot.name} can't be judged: the server refuses {node.to_string()}, the node "
                        f"of {name} ({answer.name}). Correct it in the robot file."
                    )
            source_state.report(None)
            while not source_state.stopping.is_set():
                await asyncio.sleep(_PUBLISH_S / 2)
                self._hand_over()
                await client.check_connection()
        finally:
            with suppress(Exception):  # The server may be gone.
                await client.disconnect()

    def _request(self, row: int) -> ua.MonitoredItemCreateRequest:
        sample_rate = self._source.sample_rate
        return ua.MonitoredItemCreateRequest(
            ua.ReadValueId(self._nodes[row], ua.UInt32(ua.AttributeIds.Value)),
            ua.MonitoringMode.Reporting,
            ua.MonitoringParameters(
                ClientHandle=ua.UInt32(row + 1),
                SamplingInterval=ua.Double(1000 / sample_rate),
                # By default a value that stays the same isn't reported, and an arm at rest would be silent.
                Filter=ua.DataChangeFilter(ua.DataChangeTrigger.StatusValueTimestamp),
                # By default only the last value of each publishing interval is kept.
                QueueSize=ua.UInt32(math.ceil(_QUEUED_S * sample_rate)),
                DiscardOldest=True,
            ),
        )

    def datachange_notification(self, _node: Node, value: object, data: DataChangeNotif) -> None:
        source_state, row, reading = self._source_state, data.monitored_item.ClientHandle - 1, data.monitored_item.Value
        name, status = self._layout.names[row], reading.StatusCode or ua.StatusCode()
        # A bad value often has no source stamp, and must still end the good one before it.
        stamp = reading.SourceTimestamp or (None if status.is_good() else reading.ServerTimestamp)
        if stamp is None:
            return source_state.drop("malformed", f"{name} has no source timestamp. Have the server give one")
        if not (status.is_good() and isinstance(value, int | float)):
            source_state.drop("malformed", f"{name} is not one number of good quality ({status.name})")
            value = math.nan
        stamp_s, lost = stamp.replace(tzinfo=UTC).timestamp(), status.value & _OVERFLOW_BITS == _OVERFLOW_BITS
        if lost:
            source_state.drop("late", f"the server's queue for {name} overflowed. Allow longer queues there")
        if source_state.believes(stamp_s):
            stamp_s += self._clock.shift_s(stamp_s, stamp_s)
            if not self._rows.add(row, stamp_s, float(value), after_loss=lost):
                source_state.drop("late", f"a value of {name} came after its row was judged")
        return None

    def _hand_over(self) -> None:
        if block := self._rows.take(time.monotonic()):
            if (new := block.time_s > self._source_state.latest_s).any():
                self._source_state.take(self._layout.arrange(block.part(int(new.argmax()), None)), self._layout.clock)
            else:
                self._source_state.drop("late", "its values are no newer than those before. Check the server's clock")


def _node_id(text: str, name: str) -> ua.NodeId:
    try:
        return ua.NodeId.from_string(text)
    except ua.UaError:
        raise InputError(
            f'The robot file gives {name} the node {text!r}. Write it like "ns=2;s=Axis1.Current".'
        ) from None
