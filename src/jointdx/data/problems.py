"""What is wrong with a recording that has been read, in sentences. No model is needed to say it."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence

from jointdx.arrays import FloatArray
from jointdx.channels import evidence_rows, is_error, is_speed, joint_of, motion_rows, quantity_of
from jointdx.data.entry import Entry
from jointdx.data.stretches import Segmenter
from jointdx.io.stream import Stream
from jointdx.robot import Robot
from jointdx.units import conversion, declared_unit, radians_per_unit

log = logging.getLogger(__name__)

_NAMES_SHOWN = 6
_FLAT_ROWS = 32
_PARKED_SHARE = 0.02
_BRIDGED = "A single lost row is interpolated, and no window spans more."
_UNLOGGED_SPEED_DEG_S = 90.0


def recording_problems(stream: Stream, segmenter: Segmenter) -> dict[str, str]:
    """A kind of problem -> a sentence, once the stream's blocks have gone through the segmenter."""
    return stream.problems | dict(_clock_problems(stream, segmenter)) | dict(_channel_problems(stream, segmenter))


def listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _clock_problems(stream: Stream, segmenter: Segmenter) -> Iterator[tuple[str, str]]:
    clock, ordering = stream.clock, stream.timings[0].ordering
    if clock is None:
        return
    restarts = ordering.restarts if ordering else 0
    if restarts:
        yield "runs", f"The table holds {restarts + 1} runs, read end to end. To judge each alone, save it as a file."
    if (gaps := segmenter.clock_gaps - restarts) > 0:
        lost_s = segmenter.lost_s - (ordering.paused_s - restarts / clock.sample_rate if ordering else 0)
        yield "gaps", f"The clock has {gaps} gap{'s' * (gaps > 1)}, of {lost_s:.3g} s in all. {_BRIDGED}"
    if ordering and ordering.late_rows:
        yield "order", f"Rows came out of order in {ordering.late_rows} places, and were put back by their stamps."
    if segmenter.repeats:
        share = segmenter.repeats / (segmenter.rows + segmenter.repeats)
        yield (
            "frozen",
            f"The clock stands still for {segmenter.repeats} rows ({share:.0%}), which are left out.",
        )
    if clock.jitters:
        yield (
            "jitter",
            f"The clock jitters round {clock.sample_rate:g} Hz. Samples that follow it are put on an even grid.",
        )
    rates = {f"{timed.clock.sample_rate:.3g}": timed.clock.sample_rate for timed in stream.timings if timed.clock}
    if len(rates) > 1:
        yield (
            "rates",
            f"The channels have several rates ({listed([f'{rate:g}' for rate in rates.values()])} Hz). "
            "A slower channel's value stands until its next.",
        )


def _channel_problems(stream: Stream, segmenter: Segmenter) -> Iterator[tuple[str, str]]:
    stats, channels, clock = segmenter.stats, stream.channels, stream.clock
    is_flat, is_held, limits = stats.flat, stats.held, stats.clipped()
    if empty := [f"{channels[n]} ({rows})" for n, rows in enumerate(segmenter.missing) if rows]:
        yield "missing", f"Rows with no value count as lost: {listed(empty)}."
    # An angle, a set-point or a following error is rightly flat while its joint waits.
    sensors = [n for n in evidence_rows(channels) if stats.present[n] > 1 and not is_error(channels[n])]
    if dead := [channels[n] for n in sensors if is_flat[n]]:
        yield "dead", f"Flat throughout, so dead or unused: {listed(dead)}."
    live = [n for n in sensors if stats.changes[n] and not is_held[n]]
    if died := [channels[n] for n in live if stats.flat_for[n] > max(_FLAT_ROWS, segmenter.rows / 4)]:
        yield "died", f"Flat for the last quarter or more, so dead unless the drives were off: {listed(died)}."
    # The holding current of a parked joint stands at one value too.
    parked = _parked_rows(channels, stats.range)
    if clipped := [(channels[n], *limits[n]) for n in live if n in limits and n not in parked]:
        shares = [f"{channel} at {limit:g} ({share:.1%} of samples)" for channel, limit, share in clipped]
        yield "clipped", f"Clipped, so widen the sensor's range: {listed(shares)}."
    if counters := [channels[n] for n in live if stats.always_rises[n] and stats.changes[n] >= _FLAT_ROWS]:
        yield (
            "counter",
            f"Rising in every row, like a clock or a counter: {listed(counters)}. Say which in a robot file.",
        )
    held = []
    for n in (n for n in sensors if is_held[n]):
        share = stats.changes[n] / stats.present[n]
        own = next(timed.clock for timed in stream.timings if channels[n] in timed.channels)
        # Standing between the ticks of its own, slower clock isn't being held.
        if not (clock and own and share * clock.sample_rate > 0.6 * own.sample_rate):
            rate = f", so it updates at {share * clock.sample_rate:.3g} Hz" if clock else ""
            held.append(f"{channels[n]} ({1 - share:.0%} of rows repeat{rate})")
    if held:
        yield "held", f"Held, as when a logger polls faster than the sensor: {listed(held)}."


def _parked_rows(channels: Sequence[str], ranges: FloatArray) -> set[int]:
    """The efforts of joints that hardly move beside the liveliest one."""
    motions = motion_rows(channels)
    return {
        row
        for row, own in motions.items()
        if ranges[own]
        <= _PARKED_SHARE
        * max(ranges[n] for n in motions.values() if quantity_of(channels[n]) == quantity_of(channels[own]))
    }


def orders_above_nyquist(stream: Stream, segmenter: Segmenter, robot: Robot) -> dict[str, str]:
    """The fault orders that the rate can't show at each joint's top speed."""
    hidden, largest = [], segmenter.stats.largest
    for joint, reducer in robot.joints.items():
        rates = [t.clock.sample_rate for t in stream.timings if t.clock and joint in map(joint_of, t.channels)]
        speeds = [
            _in_degrees(largest[n], channel, robot)
            for n, channel in enumerate(stream.channels)
            if joint_of(channel) == joint and is_speed(channel) and "motor" not in channel
        ]
        for name, order in reducer.orders.items() if rates else ():
            limit_deg_s = max(rates) / 2 * 360 / order
            if limit_deg_s < max(speeds, default=_UNLOGGED_SPEED_DEG_S):
                hidden.append(f"{joint} {name} (over {limit_deg_s:.3g}°/s)")
    sentence = f"Fault orders lie above the Nyquist frequency at these joint speeds: {listed(hidden)}. Log faster."
    return {"nyquist": sentence} if hidden else {}


def _in_degrees(speed: float, channel: str, robot: Robot) -> float:
    is_declared = declared_unit(robot.units, channel)
    return math.degrees(
        speed * (conversion(robot.units, channel)[1] if is_declared else radians_per_unit(top_speed=speed))
    )


def duplicates(fingerprints: Mapping[Entry, tuple[int, ...]]) -> dict[Entry, str]:
    firsts: dict[tuple[int, ...], Entry] = {}
    found = {}
    for entry, fingerprint in fingerprints.items():
        first = firsts.setdefault(fingerprint, entry)
        if first is not entry:
            harm = ""
            if first.label != entry.label:
                harm = f", which is labelled {first.label}"
            elif first.group != entry.group:
                harm = ", so a test on one would flatter a model trained on the other"
            found[entry] = f"It is a duplicate of {first.name}{harm}. Remove one."
    return found


class ProblemLog:
    """Each kind is said once, since a thousand recordings from one logger share their problems."""

    def __init__(self) -> None:
        self._firsts: dict[str, str] = {}
        self._fingerprints: dict[Entry, tuple[int, ...]] = {}

    def add(self, entry: Entry, stream: Stream, segmenter: Segmenter, robot: Robot) -> None:
        self._fingerprints[entry] = segmenter.stats.fingerprint
        for kind, sentence in (
            recording_problems(stream, segmenter) | orders_above_nyquist(stream, segmenter, robot)
        ).items():
            self._firsts.setdefault(kind, f"{entry.name}: {sentence}")

    def report(self) -> None:
        for entry, sentence in duplicates(self._fingerprints).items():
            self._firsts.setdefault("duplicate", f"{entry.name}: {sentence}")
        for sentence in self._firsts.values():
            log.warning("%s", sentence)
        if self._firsts:
            log.warning("Other recordings may have the same problems. jointdx check lists them all.")
