"""What each preset records: its states, sizes and conditions."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.labels import HEALTHY, faults_of
from jointdx.simulation.arms import Vector
from jointdx.simulation.paths import Range
from jointdx.simulation.programs import Program
from jointdx.simulation.recordings import simulate_recording
from jointdx.simulation.rigs import Rig
from jointdx.simulation.schedules import daily_jobs
from jointdx.simulation.tools import TOOLS, Tool

_NEW_YEAR = datetime(2025, 1, 1, 8, tzinfo=UTC)
_DAYS = 365
_REPAIR_DAYS = 0.25
_COLD_SHARE = 1 / 7


@dataclass(frozen=True, kw_only=True)
class Take:
    """One recording to be made."""

    label: str = HEALTHY
    severity: float = 0.0
    group: str = ""
    program: Program | None = None
    """Takes the place of the rig's task."""
    payload_kg: float
    payload_offset_m: Vector = (0, 0, 0)
    temperature_c: float
    cold: bool = False
    seed: int
    robot: int = 0
    replaced: tuple[str, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)
    """More for its row of the manifest."""

    def record(self, rig: Rig) -> dict[str, FloatArray]:
        return simulate_recording(
            {self.label: self.severity},
            rig=replace(rig, task=self.program or rig.task),
            tool=Tool(self.payload_kg, self.payload_offset_m),
            temperature_c=self.temperature_c,
            cold=self.cold,
            robot=self.robot,
            replaced=self.replaced,
            seed=self.seed,
        )


class Plan(NamedTuple):
    takes: list[Take]
    events: list[dict[str, str]]


@dataclass(frozen=True, kw_only=True)
class SeededFaults:
    """A laboratory's experiment: one robot, into which each fault is built in turn."""

    labels: tuple[str, ...]
    per_label: int
    payloads_kg: tuple[Range, ...]
    """Recordings take these in turn."""
    severity: float = 0.7

    def plan(self, seed: int) -> Plan:
        takes = []
        for repeat in range(self.per_label):
            for state, label in enumerate(self.labels):
                rng = np.random.default_rng([seed, state, repeat])
                takes.append(
                    Take(
                        label=label,
                        severity=0.0 if label == HEALTHY else self.severity,
                        # No two recordings share a path or a sample, so each is a group, as a paper's segment is.
                        group=f"segment-{repeat * len(self.labels) + state + 1}",
                        payload_kg=round(rng.uniform(*self.payloads_kg[repeat % len(self.payloads_kg)]), 2),
                        temperature_c=round(rng.uniform(30, 50), 1),
                        seed=int(rng.integers(2**63)),
                    )
                )
        return Plan(takes, [])


@dataclass(frozen=True, kw_only=True)
class FleetYear(ABC):
    """A fleet's year: each robot stays healthy, or has one fault that grows until the joint fails and is replaced."""

    labels: tuple[str, ...]
    """One for each robot."""
    per_label: int = _DAYS
    """Recordings of each robot, spread evenly over the year."""
    severity: float = 1.0
    """At failure."""

    def plan(self, seed: int) -> Plan:
        years = [self._year_of(robot, label, seed) for robot, label in enumerate(self.labels, start=1)]
        return Plan([take for year in years for take in year.takes], [event for year in years for event in year.events])

    @abstractmethod
    def _healthy_takes(self, days: list[float], rng: np.random.Generator) -> Iterator[Take]:
        """What one robot does on each of these days, and in what conditions."""

    def _year_of(self, robot: int, label: str, seed: int) -> Plan:
        rng = np.random.default_rng([seed, robot])
        name = f"robot-{robot}"
        onset = rng.uniform(120, 200)
        # Between two daily recordings, as is the repair.
        failure = round(onset + rng.uniform(90, 130)) + 0.5
        joints = tuple(str(joint) for joint, _ in faults_of(label))
        days = np.linspace(0, _DAYS, self.per_label, endpoint=False).tolist()
        takes = []
        for day, take in zip(days, self._healthy_takes(days, rng), strict=True):
            # Damage feeds itself, so it grows ever faster.
            grown = ((day - onset) / (failure - onset)) ** 2 if joints and onset < day < failure else 0.0
            severity = round(self.severity * grown, 4)
            takes.append(
                replace(
                    take,
                    label=label if severity else HEALTHY,
                    severity=severity,
                    group=f"{name}-week-{int(day // 7) + 1:02}",
                    robot=robot,
                    replaced=joints if day >= failure else (),
                    columns={"robot": name, "recorded_at": _timestamp(day), **take.columns},
                )
            )
        events = [
            {"robot": name, "at": _timestamp(day), "event": event, "joint": joint}
            for event, day in (("failure", failure), ("repair", failure + _REPAIR_DAYS))
            for joint in joints
        ]
        return Plan(takes, events)


@dataclass(frozen=True, kw_only=True)
class OneTaskYear(FleetYear):
    """The robots do the rig's task all year."""

    payload_kg: Range

    def _healthy_takes(self, days: list[float], rng: np.random.Generator) -> Iterator[Take]:
        # The product changes every week, and the payload with it.
        payloads_kg = rng.uniform(*self.payload_kg, _DAYS // 7 + 1)
        for day in days:
            yield Take(
                payload_kg=round(float(payloads_kg[int(day // 7)]) * rng.uniform(0.97, 1.03), 2),
                temperature_c=round(40 + 6 * _season(day) + rng.uniform(-5, 5), 1),
                seed=int(rng.integers(2**63)),
            )


@dataclass(frozen=True, kw_only=True)
class PlantYear(FleetYear):
    """The robots change programs and tools, are re-taught, and sometimes start cold."""

    def _healthy_takes(self, days: list[float], rng: np.random.Generator) -> Iterator[Take]:
        jobs = list(islice(daily_jobs(rng), _DAYS))
        for day in days:
            job, cold = jobs[int(day)], rng.uniform() < _COLD_SHARE
            # From -1 to 1, so the hall is at 15 to 20 °C in the morning, and a working robot at 40 to 50 °C.
            weather = 0.6 * _season(day) + 0.4 * rng.uniform(-1, 1)
            yield Take(
                program=job.program,
                payload_kg=TOOLS[job.tool_name].mass_kg,
                payload_offset_m=TOOLS[job.tool_name].offset_m,
                temperature_c=round(17.5 + 2.5 * weather if cold else 45 + 5 * weather, 1),
                cold=cold,
                seed=int(rng.integers(2**63)),
                columns={"program": job.program_name, "tool": job.tool_name, "cold": str(cold).lower()},
            )


def _season(day: float) -> float:
    """-1 on the coldest day of the year, and 1 on the warmest."""
    return -math.cos(2 * math.pi * (day - 20) / _DAYS)


def _timestamp(day: float) -> str:
    return (_NEW_YEAR + timedelta(days=day)).isoformat(timespec="seconds")


PRESETS: dict[str, SeededFaults | FleetYear] = {
    "fusion": SeededFaults(
        labels=(
            HEALTHY,
            "j2:sun_pitting",
            "j2:planet_crack",
            "j3:sun_crack",
            "j3:planet_pitting",
            "j2:planet_crack+j2:sun_pitting",
            "j2:sun_crack+j3:planet_pitting",
        ),
        per_label=750,
        payloads_kg=((4.5, 5.5),),
    ),
    "few-shot": SeededFaults(
        labels=(
            HEALTHY,
            "j1:crankshaft_wear+j2:motor_winding",
            "j1:crankshaft_wear+j3:crankshaft_wear",
            "j3:crankshaft_wear+j4:crankshaft_wear",
            "j3:crankshaft_wear",
            "j2:motor_winding",
            "j4:crankshaft_wear",
        ),
        per_label=1250,
        payloads_kg=((4.5, 5.5),),
    ),
    "current": SeededFaults(
        labels=(
            HEALTHY,
            "j1:sun_crack",
            "j1:sun_tooth_wear",
            "j1:sun_multi_tooth_wear",
            "j1:planet_crack",
            "j1:planet_tooth_wear",
            "j1:planet_multi_tooth_wear",
        ),
        per_label=600,
        payloads_kg=((0, 0), (8, 8)),
    ),
    "wear": OneTaskYear(
        labels=(HEALTHY, "j2:sun_pitting", "j3:planet_crack", HEALTHY, "j1:crankshaft_wear"), payload_kg=(2, 8)
    ),
    "cobot-wear": OneTaskYear(
        labels=(HEALTHY, "j2:friction", "j3:friction", HEALTHY, "j5:friction"), payload_kg=(1, 4)
    ),
    "plant": PlantYear(labels=(HEALTHY, "j2:friction", "j1:tight_spot", HEALTHY, "j3:planet_crack", "j2:motor_magnet")),
}
