"""Model format 2: every key of the file, and the attribute that it fills."""

from typing import Any

from jointdx.data.ranges import Ranges
from jointdx.features.axes import Axis
from jointdx.features.dynamics.design import Design
from jointdx.features.dynamics.model import Dynamics
from jointdx.features.dynamics.rigid_body import Link
from jointdx.features.levels import Level
from jointdx.features.motion import FrameSize
from jointdx.features.orders import OrderGrid
from jointdx.features.versions import FEATURE_VERSIONS
from jointdx.health.arm.familiarity import Repertoire
from jointdx.health.arm.levels import HealthyLevels
from jointdx.health.arm.model import ArmModel, Limits
from jointdx.health.arm.ripple import HealthySpectrum
from jointdx.health.arm.sensors import Sensors
from jointdx.health.fitting import Grounds
from jointdx.health.health import Health
from jointdx.health.offsets import FleetOffsets
from jointdx.health.signals.conditions import Conditions
from jointdx.health.signals.distance import ScoreScaler
from jointdx.health.signals.examples import JointNoveltyModel, NoveltyModel
from jointdx.health.signals.expectation import NormalBehaviourModel
from jointdx.health.signals.extractor import FeatureExtractor
from jointdx.health.signals.model import ShortWindowFactor, SignalModel
from jointdx.methods.interface import Fitted
from jointdx.model.calibration import Calibration
from jointdx.model.card import Card
from jointdx.model.codecs import TUPLE, Codec, listed, named, optional, record
from jointdx.model.format1.drive import Drive
from jointdx.model.format1.extractor import MotionFeatureExtractor
from jointdx.robot import Robot

FORMAT_VERSION = 2

_AXIS = record(
    Axis,
    "joint",
    "angle",
    "speed",
    "commanded",
    "rad_per_unit",
    "rad_s_per_unit",
    "usual_speed_rad_s",
    "moves",
    "centre_rad",
)
_SENSORS = record(
    Sensors,
    "window",
    "scales",
    "usual_temperature_c",
    "resolutions",
    axes=listed(_AXIS),
    framing=record(FrameSize, "step", "steps"),
)
_DESIGN = record(
    Design,
    *("channels", "joints", "scale", "friction", "angle_range", "temperature_c", "acceleration_rad_s2"),
    *("expected", "expected_friction"),
    links=listed(record(Link, "axis", "sign", "parallelogram", slide=optional(TUPLE))),
)
_DYNAMICS = record(
    Dynamics,
    *("weights", "covariance_root", "payload_prior", "noise_variances", "offset_variances", "shared_variances"),
    design=_DESIGN,
)
_SPECTRUM = record(
    HealthySpectrum,
    *("channels", "parts", "faintest", "speeds", "windows", "loads", "lines", "floors"),
    grid=record(OrderGrid, "turns", "size"),
)
_LEVELS = record(
    HealthyLevels,
    *("weights", "covariance", "noise", "variance"),
    levels=listed(record(Level, "measure", "channel", "other", band_hz=optional(TUPLE))),
)
_ARM = record(
    ArmModel,
    *("speed_range", "temperature_range_c"),
    sensors=_SENSORS,
    dynamics=optional(_DYNAMICS),
    spectra=named(_SPECTRUM),
    levels=named(_LEVELS),
    offsets=named(record(FleetOffsets, "variance", "robot_offsets", "robot_variance")),
    limits=record(
        Limits,
        *("error_factor", "interval", "friction", "shape", "spot", "roughness"),
        *("current_ripple", "ripple", "comb", "part_comb", "level", "frames"),
    ),
    repertoire=record(Repertoire, "states", "programs"),
    usual_distance="usual",
    payload_range=TUPLE,
    fault_profiles="examples",
)

_EXTRACTOR_KEYS = ("channels", "sample_rate", "window", "scale")
_DRIVES = named(record(Drive, "channel", "rad_per_unit", "usual_speed_rad_s", "order_edges", "orders"))
_EXTRACTORS = {
    "signal-indicators": record(FeatureExtractor, *_EXTRACTOR_KEYS, cycle_template="template"),
    "motion-indicators": record(MotionFeatureExtractor, *_EXTRACTOR_KEYS, cycle_template="template", drives=_DRIVES),
}
_SCALING = "scaler", record(ScoreScaler, "usual", "reach")
_EXPECTATION = record(
    NormalBehaviourModel,
    *("mean", "weights", "variance", "robot_offsets", "robot_variance"),
    conditions=record(Conditions, "views", "projection", "centre", "spread", "ranges", "kinds"),
    score_scaling=_SCALING,
)
_EXAMPLES = record(
    NoveltyModel,
    *("limit", "healthy_limit"),
    joints=named(record(JointNoveltyModel, "centre", "spread", "table", "conditions", score_scaling=_SCALING)),
)


def _feature_of(extractor: FeatureExtractor) -> str:
    return "motion-indicators" if isinstance(extractor, MotionFeatureExtractor) else "signal-indicators"


_INDICATORS = Codec(
    lambda extractor: {"feature": _feature_of(extractor), **_EXTRACTORS[_feature_of(extractor)].encode(extractor)},
    lambda content: _EXTRACTORS[content["feature"]].decode(content),
)
_SIGNALS = record(
    SignalModel,
    "limit",
    indicators=("extractor", _INDICATORS),
    joints=named(_EXPECTATION),
    usual_distance="usual",
    examples=optional(_EXAMPLES),
    short_window_factors=("slacks", listed(record(ShortWindowFactor, "share", "joints", "novelty"))),
)
_HEALTH = record(
    Health, "robots", "trained_until_s", unwatched_joints="unwatched", arm=optional(_ARM), signals=optional(_SIGNALS)
)
_GROUNDS = optional(record(Grounds, "groups", "allowance", "groups_wanted", "set_aside", "odd_robots"))
_RANGES = record(
    Ranges,
    "channels",
    "typical_movement",
    "least_movement",
    "largest",
    "flat_limit",
    "rest_below",
    "must_update",
    "roughness",
    "flags",
)
_ROBOT = Codec(Robot.to_dict, lambda content: Robot.from_dict(content, origin="Its robot file"))
_FITTED = record(Fitted, "description", "arrays", "window", "min_samples")

# A card's fields lie in several sections of the file.
_SECTIONS = {
    "provenance": record(dict, "trained_at", "trained_with", "simulated", "skipped", "recordings", "groups"),
    "input": record(dict, "sample_rate", robot=_ROBOT, ranges=_RANGES),
    "method": record(
        dict,
        *("settings", "held_out_accuracy", "validation"),
        name="method",
        version="method_version",
        calibration=record(Calibration, "temperature", "lift"),
    ),
}
_TOP = record(dict, "labels", grounds=_GROUNDS, health=_HEALTH)


def encode(card: Card, fitted: Fitted) -> dict[str, Any]:
    content = {name: section.encode(card) for name, section in _SECTIONS.items()} | _TOP.encode(card)
    content["method"]["fitted"] = _FITTED.encode(fitted)
    features = {name: FEATURE_VERSIONS[name] for name in _features(card, fitted)}
    return {"format_version": FORMAT_VERSION, "features": features, **content}


def decode(content: dict[str, Any]) -> tuple[Card, Fitted]:
    fields = _TOP.decode(content)
    for name, section in _SECTIONS.items():
        fields |= section.decode(content[name])
    return Card(**fields), _FITTED.decode(content["method"]["fitted"])


def _features(card: Card, fitted: Fitted) -> list[str]:
    arm, signals = card.health.arm, card.health.signals
    used = {
        "dynamics": arm and arm.dynamics,
        "order-spectra": arm and arm.spectra,
        "moment-levels": arm and arm.levels,
        "residual-profiles": fitted.reads_residual or (arm and arm.examples),
    }
    return [name for name, part in used.items() if part] + ([_feature_of(signals.extractor)] if signals else [])
