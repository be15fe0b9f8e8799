"""Stored models depend on each feature's values. The inputs are closed-form, so that only a feature can change them."""

from dataclasses import replace

import numpy as np
import pytest

from jointdx.features.dynamics.design import Design
from jointdx.features.dynamics.model import Dynamics
from jointdx.features.dynamics.noise import KINDS
from jointdx.features.dynamics.residual import project
from jointdx.features.dynamics.rigid_body import Link, term_links
from jointdx.features.levels import frame_levels, moment_terms
from jointdx.features.orders import OrderGrid, order_spectra
from jointdx.features.versions import FEATURE_VERSIONS
from jointdx.health.arm.familiarity import Repertoire
from jointdx.health.arm.levels import HealthyLevels
from jointdx.health.arm.model import ArmModel, Limits
from jointdx.health.arm.ripple import HealthySpectrum
from jointdx.health.arm.scores import WindowScores
from jointdx.health.arm.sensors import Sensors
from jointdx.health.offsets import FleetOffsets, Offset
from jointdx.health.signals.extractor import FeatureExtractor
from jointdx.model.format1.drive import Drive
from jointdx.model.format1.extractor import MotionFeatureExtractor
from tests.features.motions import motion_of, times

# Add an entry for a new version. Edit one only if the inputs below have changed and the feature has not.
PINNED = {
    ("dynamics", 1): {
        "terms": [33196, -29.88643, -3.29289],
        "prediction": [34228, -6.31918, -0.96353],
        "noise": [125732, -92.249, 3.69135],
        "projection": [2840, 4.01445, -0.2604],
    },
    ("order-spectra", 1): {
        "power": [1401, -23.99268, 0.62952],
        "floor": [1401, -24.47541, 1.80793],
        "extent": [4, 14.70314, 3.67084],
    },
    ("moment-levels", 1): {"levels": [559, -5.13643, 1.00718], "terms": [2408, -1.7574, 1.27783]},
    ("residual-profiles", 1): {"profiles": [45, -3.52679, 1.34302]},
    ("signal-indicators", 1): {
        "long": [582, 6.82505, -1.25378],
        "short": [230, 6.70313, -0.49651],
        "cycles": [618, 0.83139, -2.85279],
    },
    ("motion-indicators", 1): {"indicators": [511, 4.63498, 1.40591]},
}

RATE = 200
TIME = times(6, rate=RATE)
JOINTS = ["j1", "j2", "j3", "j4"]
OF_J2 = ["j2.current", "j2.vibration", "j2.position_error", "j2.current_a", "j2.current_b"]
GRID = OrderGrid(turns=1, size=512)


def hiss(count, *, seed):
    """A chirp that aliases many times over. It is as flat as noise, and no library's generator can change it."""
    return np.sin(np.sqrt(2 + seed) * np.arange(1, count + 1) ** 2)


def signals():
    """Four joints that move, reverse and rest. The second has every kind of sensor, and a ripple."""
    clock, own = TIME - TIME.clip(2.5, 3.2), {}
    for n, joint in enumerate(JOINTS):
        phase = (1.1 + 0.3 * n) * clock + n
        own[f"{joint}.position"] = np.sin(phase).clip(-0.9, 1)
        own[f"{joint}.current"] = 0.3 * np.tanh(20 * np.cos(phase)) + np.cos(own[f"{joint}.position"]) * (n > 0)
        own[f"{joint}.current"] += 0.05 * hiss(len(TIME), seed=n)
    angle = own["j2.position"]
    own["j2.current"] += 0.05 * np.sin(60 * angle) + 0.03 * np.sin(120 * angle)
    return own | {
        "j2.current_setpoint": 0.9 * np.cos(angle),
        "j2.vibration": hiss(len(TIME), seed=4) + 0.5 * np.sin(90 * angle),
        "j2.position_error": -0.3 * np.gradient(angle) + 0.001 * hiss(len(TIME), seed=5),
        "j2.current_a": 1.1 * np.sin(150 * TIME) + 0.1 * hiss(len(TIME), seed=6),
        "j2.current_b": np.sin(150 * TIME - 2.1) + 0.1 * hiss(len(TIME), seed=8),
        "j2.temperature": 35 + TIME,
    }


def motion():
    return motion_of(signals(), rate=RATE, usual_speed_rad_s=0.9)


def fixed_dynamics():
    design = Design(
        channels=[f"{joint}.current" for joint in JOINTS],
        joints=np.arange(4),
        links=[Link(2), Link(1), Link(1, -1, parallelogram=True), Link(0, slide=(0.1, 0.5))],
        scale=np.array([0.4, 0.9, 1.0, 1.1]),
        friction=np.array([0.7, 0.3, 0.25, 0.04]),
        angle_range=np.array([[-1, 1], [-0.8, 0.9], [-0.5, 0.5], [-1, 0.7]]),
        temperature_c=np.array([np.nan, 30, np.nan, np.nan]),
        acceleration_rad_s2=2.0,
        expected={"j2.current": "j2.current_setpoint"},
        expected_friction=np.tile([0.1, 0.05, 0.02], (4, 1)),
    )
    terms, rigid = sum(group.size for group in design.groups.values()), len(term_links(4))
    weights = 0.02 * hiss(4 * terms, seed=9).reshape(4, terms)
    weights[:, design.columns("friction")] = [0.8, 0.1, 0.1]
    weights[1:, design.columns("constant")] = 0.75
    return Dynamics(
        design,
        weights,
        covariance_root=np.tile(0.01 * np.eye(terms, dtype=np.float32), (4, 1, 1)),
        payload_prior=0.1 * hiss(4 * rigid, seed=10).reshape(4, rigid),
        noise_variances=np.full((4, len(KINDS)), 0.05**2),
        offset_variances=np.full((4, 3), 0.04**2),
        shared_variances=np.array([1, 0.01]),
    )


def dynamics():
    model, own = fixed_dynamics(), motion()
    prediction, projection = model.predict(own), project(model, own)
    terms = model.design.terms(own)
    return {
        "terms": [terms[..., model.design.columns(group)] for group in model.design.groups],
        "prediction": [prediction.terms, prediction.residual, prediction.shared, prediction.offsets],
        "noise": [*prediction.noise.kernels(), model.covariance(prediction)],
        "projection": [projection.products, projection.roughness, projection.bin_edges_rad, projection.bin_frames],
    }


def order_spectrum():
    spectra = order_spectra(motion(), 1, OF_J2[:3], GRID)
    return {
        "power": np.sqrt(spectra.power[:, spectra.seen]),
        "floor": np.sqrt(spectra.floor[:, spectra.seen]),
        "extent": [spectra.width, spectra.seen.start, spectra.seen.stop, spectra.speed],
    }


def scales(channels):
    return np.array([0.002 if channel.endswith("_error") else 0.7 for channel in channels], np.float32)


def moment_levels():
    own = motion()
    loads = 0.5 + own.angle[1], np.zeros(len(own))
    return {
        "levels": [values for _, values in frame_levels(own, OF_J2, scales(OF_J2))],
        "terms": [moment_terms(own, 1, load, usual_temperature_c=30) for load in loads],
    }


def fixed_levels(own, channels, *, variance):
    levels = [level for level, _ in frame_levels(own, channels, scales(channels))]
    terms, unit = moment_terms(own, 1, own.angle[1], usual_temperature_c=30).shape[1], np.ones(len(levels))
    weights = 0.1 * hiss(terms * len(levels), seed=11).reshape(terms, -1)
    return HealthyLevels(levels, weights, 0.01 * np.eye(terms), 2 * variance * unit, variance * unit)


def residual_profiles():
    """The limits are set so that many of the indicators lie where the profile is steep."""
    own, ones = motion(), np.ones((1, 2, GRID.size), np.float32)
    channels = ["j1.current", *OF_J2, "j3.current", "j4.current"]
    sensors = Sensors(
        own.axes, own.framing, len(TIME), dict(zip(channels, scales(channels), strict=True)), np.full(4, 30), {}
    )
    spectrum = HealthySpectrum(
        OF_J2[:2], GRID, {"gear": 60}, np.full(2, 0.01), np.arange(1), np.full(1, 9), np.ones(1), 0 * ones, 1e-6 * ones
    )
    # The third joint is the louder, so that some of the second's distance is put down to it.
    levels = {"j2": fixed_levels(own, OF_J2, variance=0.05), "j3": fixed_levels(own, ["j3.current"], variance=0.02)}
    sizes = dict.fromkeys(JOINTS, 3) | {joint: 3 + len(healthy.levels) for joint, healthy in levels.items()}
    model = ArmModel(
        sensors,
        fixed_dynamics(),
        spectra={"j2": spectrum},
        levels=levels,
        offsets={joint: FleetOffsets(np.ones(n), np.zeros((1, n)), np.ones(n)) for joint, n in sizes.items()},
        limits=Limits(
            1, 2, friction=3, shape=3, spot=3, roughness=3, current_ripple=8, ripple=8, comb=4, part_comb=4, level=3
        ),
        repertoire=Repertoire(np.zeros((1, 12), np.float32), programs=3),
        usual=0.5,
        speed_range=np.zeros((4, 2)),
        temperature_range_c=np.zeros((4, 2)),
        payload_range=(0, 0),
        examples={},
    )
    scores = WindowScores(model, model.read_motion(own), dict.fromkeys(JOINTS, Offset(0.02, 1e-4)))
    return {"profiles": [scores.profile(joint) for joint in JOINTS]}


def measured(extractor, name):
    by_joint = extractor.measure([motion().stretch.values[:, : extractor.window]]).values()
    return {name: [part for own in by_joint for part in own if part.size]}


def signal_indicators():
    channels = [*signals()]
    extractor = FeatureExtractor(channels, RATE, 1024, scales(channels), None)
    cycles = replace(extractor, template=np.sin(np.arange(256) / 9)[None])
    return measured(extractor, "long") | measured(replace(extractor, window=256), "short") | measured(cycles, "cycles")


def motion_indicators():
    channels = [*signals()]
    drives = {
        "j1": Drive("j1.position", 1.0, 0.8, [], {}),
        "j2": Drive("j2.position", 1.0, 0.9, np.geomspace(20, 300, 12).tolist(), {"gear": 60, "bearing": 23.7}),
    }
    return measured(MotionFeatureExtractor(channels, RATE, 1024, scales(channels), None, drives), "indicators")


FEATURES = {
    "dynamics": dynamics,
    "order-spectra": order_spectrum,
    "moment-levels": moment_levels,
    "residual-profiles": residual_profiles,
    "signal-indicators": signal_indicators,
    "motion-indicators": motion_indicators,
}


def summary(arrays):
    """The count of values, and two sums that feel their sizes, signs and order. No array drowns a smaller one."""
    count, sums = 0, np.zeros(2)
    for place, array in enumerate(arrays):
        values = np.ravel(array).astype(np.float64)
        count += len(values)
        if rms := np.sqrt(np.mean(values**2)):
            sums += (
                np.log(rms) * (1 + place / len(arrays)),
                values @ hiss(len(values), seed=place) / np.linalg.norm(values),
            )
    return [count, *np.round(sums, 5).tolist()]


def test_every_feature_is_pinned():
    assert FEATURES.keys() == FEATURE_VERSIONS.keys()


@pytest.mark.parametrize("name", FEATURES)
def test_a_feature_keeps_its_values_until_its_version_changes(name):
    key, found = (name, FEATURE_VERSIONS[name]), {part: summary(own) for part, own in FEATURES[name]().items()}
    entry = f"\n    {key}: {found},"
    assert key in PINNED, f"This version is not pinned yet. Add it to PINNED:{entry}"
    assert found == {part: pytest.approx(own, abs=2e-4) for part, own in PINNED[key].items()}, (
        f"The values of {name} have changed, so stored models would misread them. A changed feature needs a new "
        f"version in features/versions.py. Its values are now:{entry}"
    )
