"""A rig is a machine, what it does, and what is logged of it."""

from dataclasses import dataclass

from jointdx.errors import InputError
from jointdx.reducers import checked_count
from jointdx.robot import Robot, checked_sample_rate
from jointdx.simulation.arms import COBOT_ARM, INDUSTRIAL_ARM, POLE_PAIRS, SWING_ARM, Arm
from jointdx.simulation.paths import Task
from jointdx.simulation.programs import PROGRAMS, Program
from jointdx.simulation.sensors import NOISE_LEVEL, SIGNALS


@dataclass(frozen=True, kw_only=True)
class Rig:
    arm: Arm
    task: Task | Program
    signals: tuple[str, ...]
    """Logged at every joint."""
    sample_rate: float
    samples: int
    noise_level: float = NOISE_LEVEL
    detailed_joints: bool = False
    """Friction has a Stribeck dip, hysteresis and scatter, and the lubricant's temperature is not the motor's."""

    def __post_init__(self) -> None:
        checked_sample_rate(self.sample_rate, origin="The rig")
        checked_count(self.samples, name="samples", least=1)
        if unknown := [signal for signal in self.signals if signal not in SIGNALS]:
            raise InputError(f"The simulator has no signal {unknown[0]!r}. Use any of {', '.join(SIGNALS)}.")
        if isinstance(self.task, Program) and (angles := len(self.task.waypoints_deg)) != len(self.arm.joints):
            raise InputError(f"The program's waypoints have {angles} angles. Give {len(self.arm.joints)}, one a joint.")

    @property
    def robot(self) -> Robot:
        """What its robot file says."""
        reducers = {name: joint.reducer for name, joint in zip(self.arm.names, self.arm.joints, strict=True)}
        return Robot(self.sample_rate, joints=reducers, pole_pairs=dict.fromkeys(reducers, POLE_PAIRS))


_CARRYING = Task(travel_deg=(80, 90), speed_deg_s=(90, 100), ramp_s=0.3, shift_deg=5)
_PICK_AND_PLACE = Task(travel_deg=(40, 80), speed_deg_s=(60, 100), dwell_s=(0.1, 0.4))
_SWING = Task(travel_deg=(90, 90), speed_deg_s=(100, 100), ramp_s=0.2, starts_cruising=True)

RIGS = {
    "fusion": Rig(
        arm=INDUSTRIAL_ARM,
        task=_CARRYING,
        signals=("vibration", "current", "torque", "position"),
        sample_rate=1024,
        samples=5120,
    ),
    "few-shot": Rig(
        arm=INDUSTRIAL_ARM, task=_CARRYING, signals=("current", "torque", "position"), sample_rate=1000, samples=1024
    ),
    "current": Rig(arm=SWING_ARM, task=_SWING, signals=("current_a", "position"), sample_rate=4096, samples=2048),
    "wear": Rig(
        arm=INDUSTRIAL_ARM,
        task=_PICK_AND_PLACE,
        signals=("vibration", "current", "torque", "position", "speed", "temperature"),
        sample_rate=1024,
        samples=4096,
    ),
    "cobot-wear": Rig(
        arm=COBOT_ARM,
        task=_PICK_AND_PLACE,
        signals=("current", "position", "speed", "position_setpoint", "speed_setpoint", "temperature"),
        sample_rate=125,
        samples=1250,
    ),
    "plant": Rig(
        arm=INDUSTRIAL_ARM,
        task=PROGRAMS["fast"],
        signals=("vibration", "current", "position", "temperature"),
        sample_rate=1024,
        samples=8192,
        detailed_joints=True,
    ),
}


def rig_named(preset: str) -> Rig:
    if preset not in RIGS:
        raise InputError(f"There is no preset {preset!r}. Use one of {', '.join(RIGS)}.")
    return RIGS[preset]
