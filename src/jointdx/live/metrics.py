"""The service's numbers, in Prometheus's format."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from jointdx.live.service import Service
from jointdx.live.standing import STATES


def exposition(service: Service) -> bytes:
    registry = CollectorRegistry()
    for collector in _Readings(service), service.monitor.delay, ProcessCollector(registry=None):
        registry.register(collector)
    return generate_latest(registry)


class _Readings(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        yield from self._robots()
        service = self._service
        yield Gauge(
            "jointdx_queue_bytes", "Samples that wait to be judged", sum(lane.inbox.bytes for lane in service.lanes)
        )
        waiting = Gauge("jointdx_undelivered_notices", "Notices that wait to be sent", labels=["route"])
        failures = Counter("jointdx_delivery_failures", "Attempts to send a notice that failed", labels=["route"])
        for notifier in service.notifiers:
            waiting.add_metric([notifier.route], service.history.undelivered(notifier.route))
            failures.add_metric([notifier.route], notifier.failures)
        alerts = Gauge("jointdx_open_alert", "1 while an alert is open", labels=["robot", "kind", "joint"])
        for alert in service.history.open_alerts():
            # Nothing could ever clear the alert of a robot that has left the fleet.
            if alert.robot is None or alert.robot in service.monitor.watchers:
                alerts.add_metric([alert.robot or "", alert.kind, alert.joint or ""], 1)
        yield from (waiting, failures, alerts)

    def _robots(self) -> Iterator[Metric]:
        states = Gauge("jointdx_robot_state", "1 for the state that a robot is in", labels=["robot", "state"])
        joints = Gauge("jointdx_joint_distance", "From healthy; above 1 is abnormal", labels=["robot", "joint"])
        latest = Gauge("jointdx_last_verdict_timestamp_seconds", "The end of the latest period", labels=["robot"])
        rows = Counter("jointdx_rows", "Rows taken, each with a sample of every channel", labels=["robot"])
        dropped = Counter("jointdx_dropped_messages", "Messages or files dropped", labels=["robot", "reason"])
        verdicts = Counter("jointdx_verdicts", "Periods judged", labels=["robot", "status"])
        for standing in self._service.standings():
            watcher, name = standing.watcher, standing.watcher.robot.name
            for state in STATES:
                states.add_metric([name, state], state == standing.state)
            for joint, distance in standing.joints.items():
                joints.add_metric([name, joint], distance)
            if watcher.latest:
                latest.add_metric([name], watcher.latest.stop_s)
            rows.add_metric([name], watcher.source_state.rows)
            for reason, count in watcher.source_state.dropped.items():
                dropped.add_metric([name, reason], count)
            for status, count in watcher.statuses.copy().items():
                verdicts.add_metric([name, status], count)
        yield from (states, joints, latest, rows, dropped, verdicts)
