"""Diagnosing many recordings, each robot's in the order of time."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from jointdx.channels import joint_of
from jointdx.data.entry import Entry
from jointdx.data.events import Event, events_of, warn_of_unknown_joints
from jointdx.data.parts import map_in_parts
from jointdx.data.problems import recording_problems
from jointdx.diagnosis import Diagnosis, cannot_judge
from jointdx.errors import InputError
from jointdx.health.baseline import Baseline
from jointdx.io.stream import Stream
from jointdx.methods.interface import Fitted
from jointdx.model.card import Card
from jointdx.model.following import RobotTracker, timestamp
from jointdx.model.inspection import Inspection
from jointdx.model.scoring import Batch
from jointdx.parallel import one_blas_thread
from jointdx.progress import track
from jointdx.recording import Stretch
from jointdx.signal.resampling import same_rate


def diagnose_entries(
    card: Card, fitted: Fitted, entries: Sequence[Entry], events: Sequence[Event] = (), *, cluster: str | None = None
) -> list[Diagnosis]:
    """One bad recording doesn't stop the others: it comes back as ``cannot_judge``.

    Those with a time are taken in its order, and each robot's are followed as one history.
    """
    warn_of_unknown_joints(events, set(map(joint_of, card.ranges.channels)))
    repairs = [event for event in events_of(events, {entry.robot for entry in entries}) if event.event == "repair"]
    diagnose_part = partial(_diagnose_part, card, fitted, repairs)
    # A user's own classifier may not survive the way to another process.
    return map_in_parts(diagnose_part, entries, "Diagnosing", cluster=cluster, here=fitted.live is not None)


@one_blas_thread()
def _diagnose_part(
    card: Card, fitted: Fitted, all_repairs: Sequence[Event], entries: Sequence[Entry]
) -> list[Diagnosis]:
    batch, found = Batch(card, fitted), {}
    trackers = {robot: RobotTracker(card, robot) for robot in {entry.robot for entry in entries}}
    repairs = deque(repair for repair in all_repairs if (repair.robot or None) in trackers)

    def conclude(number: int, inspection: Inspection, simulated: bool) -> None:
        entry = entries[number]
        if entry.recorded_at:
            stop_s = entry.recorded_s + inspection.duration_s
            diagnosis, _ = trackers[entry.robot].conclude(inspection, start_s=entry.recorded_s, stop_s=stop_s)
        else:
            diagnosis = inspection.conclude()
        found[number] = replace(diagnosis, simulated=simulated)

    def refuse(number: int, refusal: Diagnosis) -> None:
        found[number] = replace(
            refusal, alarms=trackers[entries[number].robot].alarms if entries[number].recorded_at else []
        )

    for number, entry in track(sorted(enumerate(entries), key=lambda pair: pair[1].recorded_s), "Recordings"):
        while repairs and repairs[0].at.timestamp() <= entry.recorded_s:
            repair = repairs.popleft()
            batch.then(partial(trackers[repair.robot or None].repair, repair.joint, at_s=repair.at.timestamp()))
        outcome = _inspect(card, fitted, entry, batch, trackers[entry.robot].baseline)
        batch.then(
            partial(refuse, number, outcome) if isinstance(outcome, Diagnosis) else partial(conclude, number, *outcome)
        )
    batch.score()
    return [
        replace(
            found[number],
            robot=entry.robot,
            recorded_at=timestamp(entry.recorded_s) if entry.recorded_at else None,
            simulated=found[number].simulated or card.simulated,
        )
        for number, entry in enumerate(entries)
    ]


def judgeable_stretches(card: Card, fitted: Fitted, entry: Entry) -> Iterator[Stretch]:
    """What a diagnosis would score. Raises :class:`jointdx.InputError` if there is nothing."""
    stream = entry.open(card.robot, wanted=card.ranges.channels)
    if mismatch := mismatch_of(card, stream):
        raise InputError(f"{entry.name} can't be used: {mismatch}.")
    inspection = Inspection(card, fitted, name=entry.name, clock=stream.known_clock())
    stretches = filter(inspection.admits, inspection.segmenter.cut(stream.blocks))
    if (first := next(stretches, None)) is None:
        raise InputError(inspection.conclude().reason)
    return chain([first], stretches)


def _inspect(
    card: Card, fitted: Fitted, entry: Entry, batch: Batch, baseline: Baseline
) -> tuple[Inspection, bool] | Diagnosis:
    """The inspection and whether the recording is simulated, or an early refusal."""
    try:
        stream = entry.open(card.robot, wanted=card.ranges.channels)
        if mismatch := mismatch_of(card, stream):
            return cannot_judge(entry.name, "mismatch", mismatch, simulated=stream.simulated)
        inspection = Inspection(card, fitted, name=entry.name, clock=stream.known_clock(), baseline=baseline)
        for stretch in inspection.segmenter.cut(track(stream.blocks, "Reading")):
            if inspection.admits(stretch):
                batch.add(inspection, stretch)
        inspection.problems = list(recording_problems(stream, inspection.segmenter).values())
        return inspection, stream.simulated
    except InputError as error:
        return Diagnosis(
            entry.name,
            "cannot_judge",
            reason=str(error),
            reason_code="unreadable",
            readable=False,
            simulated=entry.simulated,
        )


def mismatch_of(card: Card, stream: Stream) -> str | None:
    """Why the model can't judge the stream at all, if so."""
    if lacking := [channel for channel in card.ranges.channels if channel not in stream.available]:
        return (
            f"it lacks {', '.join(lacking)}, which the model needs (it has {', '.join(stream.available[:8])}"
            f"{', ...' if len(stream.available) > 8 else ''}). Add the column, or map it in a robot file"
        )
    rate = stream.known_clock().sample_rate
    # The top of a slower recording's spectrum is empty, which would pass for a change in every joint.
    if rate < card.sample_rate and not same_rate(rate, card.sample_rate):
        return (
            f"it is sampled at {rate:g} Hz, and the model at {card.sample_rate:g} Hz. "
            "Log faster, or train on recordings at this rate"
        )
    return None
