"""Through the library, on arms whose torques come from Lagrange's equations and not from the simulator."""

from functools import cache

import numpy as np
import pytest

import jointdx
from tests.features.dynamics.arms import ARMS, Arm, X, Y, Z, at, torques, turned

FRICTION_N_M = 3.0


def chain(*axes):
    """A mass at the end of each link, and each link lighter than the one before."""

    def masses(q):
        points = []
        for n, axis in reversed([*enumerate(axes)]):
            end = at(0.3, 0.04, 0.1) * 0.8**n
            points = [(mass, turned(axis, q[n], end + point)) for mass, point in [(4 * 0.7**n, 0), *points]]
        return points

    return Arm([*axes], masses)


def log(arm, seed, *, rate=50, seconds=16, pace=1.0, parked=(), wear=None, changed=None):
    """Each seed is another path. ``wear`` gives a joint's factor on its friction, from its angle and speed."""
    rng, time_s = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate
    omega = pace * rng.uniform(0.4, 1.6, (2, len(arm.links), 1))
    phase = omega * time_s + rng.uniform(0, 2 * np.pi, omega.shape)
    size = 0.5 * ~np.isin(np.arange(len(arm.links)), parked)[:, None]
    angle, speed, acceleration = (
        size * w.sum(0) for w in (np.sin(phase), omega * np.cos(phase), -(omega**2) * np.sin(phase))
    )
    friction = FRICTION_N_M * (0.6 * np.tanh(speed / 0.02) + 0.7 * speed) * rng.normal(1, 0.02, (len(angle), 1))
    for joint, factor in (wear or {}).items():
        friction[joint] *= factor(angle[joint], speed[joint])
    effort = torques(arm, angle, speed, acceleration) + friction + rng.normal(0, 0.15, angle.shape)
    if changed:
        angle, effort = changed(angle, effort, friction)
    named = {"position": angle, "torque": effort}
    return {f"j{n + 1}.{name}": own for name, rows in named.items() for n, own in enumerate(rows)}


def half_more(angle, speed):
    return 1.5


@cache
def spatial_model(logs=12):
    return jointdx.train([log(ARMS["spatial"], seed) for seed in range(logs)], sample_rate=50)


def diagnosed(*logs, model=None):
    return jointdx.diagnose(model or spatial_model(), list(logs), sample_rate=50)


def with_a_coupled_wrist(angle, effort, friction):
    """The last motor turns with both wrist joints, so its friction follows the sum of their speeds."""
    both = np.gradient(angle[-1] + angle[-2]) * 50
    effort[-1] += FRICTION_N_M * (0.6 * np.tanh(both / 0.02) + 0.7 * both) - friction[-1]
    return angle, effort


def without(*endings):
    return lambda columns: {name: own for name, own in columns.items() if not name.endswith(endings)}


def as_speeds(columns):
    speeds = {n.replace("position", "speed"): 50 * np.gradient(x) for n, x in columns.items() if "position" in n}
    return without("position")(columns) | speeds


@pytest.mark.parametrize(
    ("arm", "options", "logged"),
    [
        pytest.param(ARMS["telescopic"], {}, dict, id="sliding"),
        pytest.param(ARMS["palletiser"], {}, dict, id="parallelogram"),
        pytest.param(chain(Z, Y, Y, X), {"changed": with_a_coupled_wrist}, dict, id="coupled"),
        pytest.param(chain(Z, Y, X, Y, X, Y, X), {}, dict, id="seven joints"),
        pytest.param(chain(Z, Y, Y, X), {"parked": [0]}, dict, id="one parked"),
        pytest.param(chain(Z, Y, Y, X), {}, without("1.torque", "4.torque"), id="two efforts"),
        pytest.param(chain(Z, Z, Z), {}, as_speeds, id="speeds alone"),
        pytest.param(ARMS["spatial"], {"rate": 2, "seconds": 60, "pace": 0.3}, dict, id="2 Hz"),
        pytest.param(ARMS["spatial"], {"rate": 1000, "seconds": 8}, dict, id="1 kHz"),
    ],
)
def test_on_new_paths_health_is_vouched_for_and_wear_is_measured(arm, options, logged):
    rate = options.get("rate", 50)
    model = jointdx.train([logged(log(arm, seed, **options)) for seed in range(10)], sample_rate=rate)
    for seed in 100, 101:
        logs = [logged(log(arm, seed, wear=wear, **options)) for wear in (None, {1: half_more})]
        healthy, worn = jointdx.diagnose(model, logs, sample_rate=rate)
        assert (healthy.status, worn.abnormal_joints) == ("healthy", ["j2"])
        assert healthy.friction["j2"].change == pytest.approx(0, abs=0.1)
        assert worn.friction["j2"].change == pytest.approx(0.5, abs=0.12)


def test_the_intervals_hold_the_true_change():
    changes = np.linspace(0, 1, 12)
    found = diagnosed(*(log(ARMS["spatial"], 200 + n, wear={2: lambda *_, c=c: 1 + c}) for n, c in enumerate(changes)))
    intervals = [each.friction["j3"] for each in found]
    assert sum(own.low <= change <= own.high for own, change in zip(intervals, changes, strict=True)) >= 11
    assert intervals[0].high - intervals[0].low < 0.3


def test_a_rise_of_the_detectable_size_nearly_always_shows():
    seeds = range(300, 320)
    rises = [found.friction["j1"].detectable for found in diagnosed(*(log(ARMS["spatial"], seed) for seed in seeds))]
    worn = [log(ARMS["spatial"], n, wear={0: lambda *_, r=rise: 1 + r}) for n, rise in zip(seeds, rises, strict=True)]
    assert sum(found.abnormal_joints == ["j1"] for found in diagnosed(*worn)) >= 18


def test_a_tight_spot_is_placed_along_the_travel():
    [found] = diagnosed(log(ARMS["spatial"], 100, wear={1: lambda angle, _: 1 + 1.5 * (np.abs(angle - 0.2) < 0.1)}))
    first = found.evidence[0]
    assert (first.joint, first.measure, first.unit) == ("j2", "tight_spot", "deg")
    assert first.low < np.degrees(0.2) < first.high < first.low + 25


def test_friction_in_one_direction_is_named():
    [found] = diagnosed(log(ARMS["spatial"], 100, wear={0: lambda _, speed: 1 + (speed < 0)}))
    assert "j1's friction in the negative direction" in found.evidence[0].text


def test_a_weak_motor_gives_its_torque_per_ampere():
    [found] = diagnosed(log(ARMS["spatial"], 100, changed=lambda angle, effort, _: (angle, effort / [[1], [0.8], [1]])))
    assert (found.abnormal_joints, found.evidence[0].measure) == (["j2"], "torque_per_ampere")
    assert found.evidence[0].value == pytest.approx(0.8, abs=0.04)


def test_a_joint_that_stands_is_not_vouched_for():
    [found] = diagnosed(log(ARMS["spatial"], 100, parked=[0]))
    assert (found.status, list(found.joints), list(found.unjudged_joints)) == ("healthy", ["j2", "j3"], ["j1"])


def test_a_joint_that_never_moved_in_training_is_not_called_healthy():
    model = jointdx.train([log(ARMS["spatial"], seed, parked=[2]) for seed in range(6)], sample_rate=50)
    [found] = diagnosed(log(ARMS["spatial"], 100), model=model)
    assert found.status == "cannot_judge"
    assert "training never saw j3 move" in found.reason


def test_doubled_friction_in_every_joint_is_not_called_healthy():
    [found] = diagnosed(log(ARMS["spatial"], 100, wear=dict.fromkeys(range(3), lambda *_: 2)))
    assert found.status != "healthy"


def test_three_logs_give_wider_intervals_and_no_false_alarm():
    logs = [log(ARMS["spatial"], seed) for seed in range(100, 106)]
    for few, many in zip(diagnosed(*logs, model=spatial_model(3)), diagnosed(*logs), strict=True):
        assert few.status != "anomaly"
        assert few.friction["j2"].detectable > many.friction["j2"].detectable
