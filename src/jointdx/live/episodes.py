"""When a robot's verdicts begin or end an episode."""

from dataclasses import asdict
from typing import Any, NamedTuple

from jointdx.live.alerts import Kind
from jointdx.live.fleet import Watched
from jointdx.live.periods import Verdict
from jointdx.model.alarms import Persistence


class Turn(NamedTuple):
    kind: Kind
    joint: str | None
    raised: bool
    since_s: float


class Episodes:
    def __init__(self, robot: Watched, state: dict[str, Any] | None) -> None:
        """``state`` is what ``to_dict`` gave."""
        self._lasting_s = robot.lasting_s
        self._unjudged = Persistence(**state["unjudged"]) if state else Persistence()
        self._joints = {joint: Persistence(**own) for joint, own in state["joints"]} if state else {}

    def add(self, verdict: Verdict) -> tuple[Verdict, list[Turn]]:
        """A rest counts neither way, and what can't be judged neither raises nor clears a joint's alarm."""
        if verdict.status == "at_rest":
            return verdict, []
        times = {"start_s": verdict.start_s, "stop_s": verdict.stop_s, "lasting_s": self._lasting_s}
        # Before a robot's first row, its clock is unknown, and ours may have been ahead of it.
        self._unjudged.since_s = min(self._unjudged.since_s, verdict.start_s)
        turns = []
        if self._unjudged.add(verdict.status == "cannot_judge", **times):
            turns.append(Turn("unjudged", None, self._unjudged.raised, self._unjudged.since_s))
        if verdict.status == "cannot_judge":
            return verdict, turns
        blamed = verdict.diagnosis.abnormal_joints
        for joint in dict.fromkeys([*self._joints, *blamed]):
            own = self._joints.setdefault(joint, Persistence())
            if own.add(joint in blamed, **times):
                turns.append(Turn("change", joint, own.raised, own.since_s))
        return verdict, turns

    def repair(self, joint: str | None) -> None:
        self._joints = {other: own for other, own in self._joints.items() if joint and other not in (joint, None)}

    def to_dict(self) -> dict[str, Any]:
        joints = [[joint, asdict(own)] for joint, own in self._joints.items()]
        return {"unjudged": asdict(self._unjudged), "joints": joints}
