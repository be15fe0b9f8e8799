import math
from dataclasses import replace

import numpy as np
import pytest

from jointdx.errors import InputError
from jointdx.simulation import RIGS, simulate_recording


def test_a_seed_fixes_the_recording():
    first = simulate_recording({"j1:sun_crack": 0.5}, rig="current", seed=3)
    np.testing.assert_equal(simulate_recording({"J1-Sun_Crack": 0.5}, rig="current", seed=3), first)
    other = simulate_recording({"j1:sun_crack": 0.5}, rig="current", seed=4)
    assert not np.allclose(other["j1.position"], first["j1.position"], atol=1e-3)


def test_each_robot_and_each_spare_joint_has_its_own_tolerances():
    first = simulate_recording(rig="few-shot")
    other, repaired = simulate_recording(rig="few-shot", robot=1), simulate_recording(rig="few-shot", replaced=["j2"])
    assert np.allclose(other["j5.position"], first["j5.position"], atol=1e-3)
    assert not np.array_equal(other["j5.current"], first["j5.current"])
    assert not np.array_equal(repaired["j2.current"], first["j2.current"])
    assert np.array_equal(repaired["j5.current"], first["j5.current"])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"faults": {"j2:rust": 0.5}}, "j2 can't have the fault 'rust'. Use one of sun_crack"),
        ({"faults": {"j2:sun_crack": 0.5}, "rig": "cobot-wear"}, "Use one of flexspline_crack"),
        ({"faults": {"j7:sun_crack": 0.5}}, "no joint 'j7'. Use one of j1, j2, j3, j4, j5, j6"),
        ({"faults": {"j2:sun_crack": 0.5}, "rig": "current"}, "no joint 'j2'"),
        ({"faults": {"sun_crack": 0.5}}, "names no joint"),
        ({"faults": {"j2:sun_crack": 1.01}}, "severity is 1.01"),
        ({"faults": {"j2:sun_crack": -0.1}}, "severity is -0.1"),
        ({"faults": {"j2:sun_crack": math.nan}}, "severity is nan"),
        ({"faults": {"j2:sun_crack": "high"}}, "severity is 'high'"),
        ({"replaced": ["j9"]}, "no joint 'j9'"),
        ({"rig": "welding"}, "no preset 'welding'"),
        ({"payload_kg": -1}, "payload is -1"),
        ({"tool": "hammer"}, "no tool 'hammer'. Use one of probe, gripper"),
        ({"tool": "gripper", "payload_kg": 2}, "Both a tool and payload_kg"),
        ({"cold": True}, "can't start cold. Use the plant rig"),
        ({"temperature_c": 313}, "temperature is 313"),
        ({"robot": -1}, "serial number is -1"),
        ({"seed": 0.5}, "seed is 0.5"),
    ],
)
def test_an_impossible_setting_is_explained(settings, cause):
    with pytest.raises(InputError, match=cause):
        simulate_recording(**settings)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"signals": ("sound",)}, "no signal 'sound'"),
        ({"samples": 0}, "samples is 0"),
        ({"sample_rate": 0}, "sample rate 0"),
    ],
)
def test_an_impossible_rig_is_explained(settings, cause):
    with pytest.raises(InputError, match=cause):
        replace(RIGS["fusion"], **settings)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"speed_deg_s": (0, 50)}, "speed_deg_s"),
        ({"travel_deg": (90, 60)}, "travel_deg"),
        ({"dwell_s": (-1, 0)}, "dwell_s"),
        ({"ramp_s": 0}, "ramp_s"),
    ],
)
def test_an_impossible_task_is_explained(settings, cause):
    with pytest.raises(InputError, match=cause):
        replace(RIGS["fusion"].task, **settings)
