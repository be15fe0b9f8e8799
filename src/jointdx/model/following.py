"""One robot over time: its baseline, and the changes that last. ``diagnose`` and ``watch`` both follow it so."""

from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from jointdx.diagnosis import Alarm, Diagnosis
from jointdx.health.alarms import DAY_S, FAINT_BELOW, LASTING_S, Change, Persistence
from jointdx.health.baseline import Baseline
from jointdx.model.card import Card
from jointdx.model.inspection import Inspection


@dataclass
class _Track:
    """One joint's course, as plain data."""

    persistence: Persistence = field(default_factory=Persistence)
    raised_s: float = 0.0
    onset_s: float = 0.0
    surplus: float = 0.0
    """Page's cumulative sum: the change began when it was last zero."""
    sums: list[float] = field(default_factory=lambda: [0.0] * 5)
    """Of 1, t, d, t² and t·d since the onset, for the line through the distances."""

    def observe(self, at_s: float, *, distance: float, surplus: float) -> None:
        if self.surplus <= 0 and not self.persistence.raised and not self.persistence.against:
            self.onset_s, self.sums = at_s, [0.0] * 5
        # Capped, so that one wild recording is soon forgotten.
        self.surplus = max(self.surplus + min(surplus, 0.5), 0)
        days = (at_s - self.onset_s) / DAY_S
        self.sums = (np.array([1, days, distance, days * days, days * distance]) + self.sums).tolist()

    @property
    def rate_per_day(self) -> float | None:
        count, days, distances, squares, products = self.sums
        scatter = count * squares - days * days
        return float(f"{(count * products - days * distances) / scatter:.3g}") if scatter > 0 else None


class RobotTracker:
    """Give ``baseline`` to each of the robot's inspections, and ``conclude`` them here in the order of time.

    Times are in seconds since 1970. ``state`` is what ``state()`` gave, and is plain JSON.
    """

    def __init__(
        self, card: Card, robot: str | None, *, lasting_s: float = LASTING_S, state: dict[str, Any] | None = None
    ) -> None:
        self._card, self._lasting_s = card, lasting_s
        self.baseline = Baseline(card.health, robot, state and state["baseline"])
        self._tracks: dict[str | None, _Track] = {
            joint: _Track(**own | {"persistence": Persistence(**own["persistence"])})
            for joint, own in (state["tracks"] if state else ())
        }

    def conclude(
        self, inspection: Inspection, *, start_s: float, stop_s: float
    ) -> tuple[Diagnosis, dict[str | None, Change]]:
        """The diagnosis with the alarms now in force, and those that it raised or cleared, by joint."""
        diagnosis, changes = inspection.conclude(), {}
        if diagnosis.status != "cannot_judge":
            inspection.examination.teach_baseline(at_s=start_s)
            abnormal, distances = diagnosis.abnormal_joints, diagnosis.joints or {}
            named = {fault.joint for fault in diagnosis.faults}
            arm = self._card.health.arm
            # Halfway from what is usual to what is abnormal.
            bar = (1 + self._card.health.usual) / 2
            for joint in dict.fromkeys([*distances, *self._tracks, *abnormal]):
                track = self._tracks.setdefault(joint, _Track())
                distance = distances.get(joint, 0.0) if joint else max(distances.values(), default=0.0)
                # The arm's model judges a joint under new conditions too, and the signal indicators hardly do.
                is_new = bool(diagnosis.new_conditions) and not (arm and joint in arm.sensors.joints)
                is_hidden = track.persistence.raised and (is_new or bool(joint and distance > 1))
                if joint not in abnormal and (is_hidden or joint in diagnosis.unjudged_joints):
                    continue
                track.observe(start_s, distance=distance, surplus=max(distance, joint in abnormal) - bar)
                faint = joint in abnormal and joint in distances and joint not in named and distance < FAINT_BELOW
                change = track.persistence.add(
                    joint in abnormal, start_s=start_s, stop_s=stop_s, lasting_s=self._lasting_s, faint=faint
                )
                if change:
                    changes[joint] = change
                    track.raised_s, track.surplus = start_s, track.surplus * (change == "raised")
        return replace(diagnosis, alarms=self.alarms), changes

    @property
    def alarms(self) -> list[Alarm]:
        has_distances = bool(self._card.health.offsets)
        return [
            Alarm(
                joint,
                timestamp(track.onset_s),
                timestamp(track.raised_s),
                track.rate_per_day if has_distances else None,
            )
            for joint, track in self._tracks.items()
            if track.persistence.raised
        ]

    def repair(self, joint: str | None, *, at_s: float) -> list[str | None]:
        """Start the joint's baseline again, or with None the whole robot's. Gives the joints whose alarms that ends."""
        self.baseline.restart(joint, at_s=at_s)
        ended = {name: self._tracks.pop(name) for name in list(self._tracks) if joint is None or name in (joint, None)}
        return [name for name, track in ended.items() if track.persistence.raised]

    def state(self) -> dict[str, Any]:
        return {"baseline": self.baseline.state(), "tracks": [[joint, asdict(t)] for joint, t in self._tracks.items()]}


def timestamp(at_s: float) -> str:
    return datetime.fromtimestamp(at_s, UTC).isoformat(timespec="seconds")
