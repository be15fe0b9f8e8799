"""One recording of a moving arm, from its windows to each joint's distance and friction."""

from array import array

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.channels import is_error
from jointdx.diagnosis import Evidence, Friction, Span, Spectrum
from jointdx.features.motion import LEAST_FRAMES
from jointdx.health.arm.conditions import condition_sentences
from jointdx.health.arm.efforts import FRICTION, GAIN, Pool
from jointdx.health.arm.evidence import joint_evidence
from jointdx.health.arm.logger_changes import logger_change
from jointdx.health.arm.model import ArmModel, ArmReading
from jointdx.health.arm.scores import WindowScores
from jointdx.health.baseline import Baseline
from jointdx.health.findings import LEAST_DISTANCE, Findings, with_span
from jointdx.recording import Stretch

# The limit for one window among n rises as n to this power, as it does under Student's t with some seven degrees.
_TAIL = 0.15
# In a longer recording, what only one window shows may be a knock.
_ONE_WINDOW_UP_TO = 8
_WORKING_SHARE = 0.1
_WORTH_STATING, _NOTABLE_FALL = 3.0, 0.1
# Wear has no exact shape, so this share of a change may be misread.
_MISREAD_SHARE = 0.05
_GROSS_FRICTION, _GROSS_LEVEL = 1.0, np.log(10)
# In standard errors: a rise this far over the limit shows 19 times in 20.
_SURELY = 1.645
_MOST_COLD, _USUAL_COLDS = 0.5, 3
# The sine of the angle from the nearest labelled example's profile, at which a fault is no longer like it.
_UNLIKE = 0.8


class ArmExamination:
    def __init__(self, model: ArmModel, baseline: Baseline) -> None:
        self._model, self._baseline = model, baseline
        self._distances = {joint: array("f") for joint in model.sensors.joints}
        self._worst: dict[str, WindowScores] = {}
        self._roughest: tuple[float, Stretch | None] = 0, None
        self._shapes = np.zeros(len(model.efforts))
        """For each effort, the farthest that its whole friction or its torque per ampere lay in any one window."""
        self._spans: list[Span] = []
        self._times_s: tuple[float, float] | None = None
        self._frames, self._moving = 0, np.zeros(len(model.sensors.axes))
        self._pool = Pool(len(model.efforts))
        self._offsets = {joint: np.zeros(len(own.variance)) for joint, own in model.offsets.items()}
        self._level_limits: dict[str, float] = {}
        self._conditions = np.zeros((2, len(model.sensors.axes)))
        self._shared, self._load_change = np.zeros(2), np.zeros(len(model.efforts))

    def add(self, reading: ArmReading, stretch: Stretch) -> None:
        """The reading is of one of the stretch's windows."""
        window, work = self._scored(reading), reading.work
        first_s, last_s = self._times_s or (reading.start_s, reading.stop_s)
        self._times_s = first_s, max(last_s, reading.stop_s)
        self._frames += work.frames
        self._moving += work.moving_frames
        self._conditions += [work.speed * work.moving_frames, work.temperature_c * work.frames]
        for joint, distance in window.distances.items():
            if joint not in self._worst or distance > self._worst[joint].distances[joint]:
                self._worst[joint] = window
            self._distances[joint].append(distance)
            if joint in self._offsets:
                self._offsets[joint] += window.measured_offsets(joint)
            if joint in reading.levels:
                error = float(window.level_changes(joint)[1].min()) * window.limits.level
                self._level_limits[joint] = min(error, self._level_limits.get(joint, np.inf))
        if max(window.distances.values(), default=0) > 1:
            self._spans = with_span(self._spans, reading.start_s, reading.stop_s)
        if (scores := window.efforts) and reading.projection:
            self._shapes = np.maximum(self._shapes, scores.distances[:, [FRICTION, GAIN]].max(-1))
            if (roughness := float(reading.projection.roughness.max())) > self._roughest[0]:
                self._roughest = roughness, self._model.sensors.window_at(stretch, reading.start_s)
            self._pool.add(scores, reading.projection.friction)
            self._shared += work.frames * np.array([scores.estimates.payload, scores.estimates.cold])
            self._load_change += work.frames * reading.projection.load_change

    def findings(self) -> Findings:
        model, joints, unjudged, doubts = self._model, {}, {}, []
        sizes, errors, distances, healthy = self._pool.pooled(model.limits)
        pooled = distances.max(-1, initial=0)
        detectable = errors[:, FRICTION] * (model.limits.friction + _SURELY)
        friction, unseen, blind = {}, [], []
        for joint, row in model.sensors.joints.items():
            efforts = model.efforts_of(joint)
            windows = np.array(self._distances[joint])
            # No knock has the shape of friction, so one window is enough for that, and its tail is lighter.
            once = self._shapes[efforts] / max(len(windows), 1) ** (_TAIL / 2)
            distance = max([_lasting(windows), *pooled[efforts].tolist(), *once.tolist(), LEAST_DISTANCE])
            if efforts and model.sensors.axes[row].moves:
                best = min(efforts, key=lambda n: (not self._has_friction(n), detectable[n]))
                is_seen = detectable[best] <= _GROSS_FRICTION
                if healthy[best] and self._has_friction(best) and detectable[best] <= _WORTH_STATING:
                    friction[joint] = self._friction_of(sizes[best, FRICTION], errors[best, FRICTION], detectable[best])
            else:
                # A joint that no longer follows its command has an error as large as its travel, which always shows.
                gross = np.inf if any(map(is_error, model.sensors.channels_of(joint))) else _GROSS_LEVEL
                is_seen = self._level_limits.get(joint, np.inf) < gross
            if is_seen or distance > 1:
                joints[joint] = distance
            elif self._moving[row] < max(LEAST_FRAMES, _WORKING_SHARE * self._frames):
                unjudged[joint] = f"It {'hardly moves' if self._moving[row] else 'does not move'} in this recording."
            elif model.sensors.axes[row].moves:
                unjudged[joint] = "Even a gross fault might not have shown in this recording."
                blind.append(joint)
            else:
                unjudged[joint] = "It moves here, and never did in training."
                unseen.append(joint)

        sentences = self._sentences() if self._frames else []
        if unseen:
            doubts.append(f"training never saw {', '.join(unseen)} move. Train with healthy recordings of this work.")
        if blind:
            why = f"even a gross fault in {', '.join(blind)}, such as doubled friction, might not have shown."
            cure = "Log every joint's angle, over long moves in both directions, or train with recordings of this work."
            doubts.append(" ".join([why, *sentences, cure]))
        if not joints and not doubts:
            doubts.append("no joint with a signal to judge it by moves enough. Record the robot while it works.")
        doubts += self._cold()
        spans = self._spans if max(joints.values(), default=0) > 1 else []
        if not spans and self._times_s and max(joints.values(), default=0) > 1:
            spans = with_span([], *self._times_s)
        novelty = {joint: min(distance, self._unlikeness(joint)) for joint, distance in joints.items()}
        has_fallen = any(own.high < -_NOTABLE_FALL for own in friction.values())
        window = self._roughest[1] if spans or doubts or has_fallen else None
        change = logger_change(model, window) if window else None
        return Findings(joints, dict(joints), novelty, sentences, spans, [], doubts, friction, unjudged, change)

    def evidence(self, joint: str) -> tuple[list[Evidence], Spectrum | None]:
        return joint_evidence(self._worst[joint], joint, self._pool.pooled(self._model.limits))

    def offsets(self) -> dict[str, FloatArray]:
        """What the recording would take for the baseline of each joint that it shows."""
        return {j: total / len(self._distances[j]) for j, total in self._offsets.items() if self._distances[j]}

    def _scored(self, reading: ArmReading) -> WindowScores:
        """A joint that a repair left as it was keeps its old baseline."""
        offsets = {joint: self._baseline.offset(joint) for joint in self._model.offsets}
        window = WindowScores(self._model, reading, offsets)
        kept = {
            joint: sound
            for joint in offsets
            if self._baseline.before_repair(joint)
            and (sound := self._baseline.unrepaired(joint, window.measured_offsets(joint)))
        }
        return WindowScores(self._model, reading, offsets | kept) if kept else window

    def _has_friction(self, effort: int) -> bool:
        return bool(self._model.dynamics and self._model.dynamics.design.has_friction[effort])

    def _friction_of(self, change: float, error: float, detectable: float) -> Friction:
        # A worn joint's friction varies from day to day in proportion to itself.
        reach = self._model.limits.interval * np.hypot(error * max(1 + change, 1), _MISREAD_SHARE * change)
        return Friction(*(round(float(value), 3) for value in (change, change - reach, change + reach, detectable)))

    def _sentences(self) -> list[str]:
        speed = self._conditions[0] / np.where(self._moving >= LEAST_FRAMES, self._moving, np.nan)
        return condition_sentences(
            self._model,
            speed=speed,
            temperature_c=self._conditions[1] / self._frames,
            payload=self._shared[0] / self._frames,
            load_change=self._load_change / self._frames,
        )

    def _cold(self) -> list[str]:
        """What all joints share is put down to the cold, but only as far as a cold start could explain it."""
        if not (self._model.dynamics and self._frames):
            return []
        cold, usual = self._shared[1] / self._frames, _USUAL_COLDS * self._model.dynamics.shared_variances[1] ** 0.5
        if abs(cold) <= np.clip(usual, _MOST_COLD, 1.5 * _MOST_COLD):
            return []
        return [
            f"the friction of all joints is about {abs(cold):.0%} {'higher' if cold > 0 else 'lower'} than in "
            "training, which may be their temperature or the logger's unit, and could hide a fault. Record the robot "
            "at its working temperature, or train with healthy recordings like this one."
        ]

    def _unlikeness(self, joint: str) -> float:
        examples = self._model.examples.get(joint)
        profile = self._worst[joint].profile(joint) if examples is not None and joint in self._worst else None
        if examples is None or profile is None or not profile.any():
            return np.inf if examples is None else 0.0
        likeness = float((examples @ profile).max() / np.linalg.norm(profile))
        return (1 - np.clip(likeness, 0, 1) ** 2) ** 0.5 / _UNLIKE


def _lasting(distances: FloatArray) -> float:
    """Simes' procedure: the fewer of a recording's windows stand out, the farther they must."""
    ranked, ranks = np.sort(distances)[::-1], np.arange(1, len(distances) + 1)
    return float((ranked * (ranks / max(len(ranks), 1)) ** _TAIL)[int(len(ranks) > _ONE_WINDOW_UP_TO) :].max(initial=0))
