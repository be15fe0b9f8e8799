"""From the content of a format 1 file to that of format 2. Both are plain data, with the arrays in place."""

from collections.abc import Mapping
from typing import Any

from jointdx.arrays import Array
from jointdx.channels import is_context, joint_of
from jointdx.units import UNITS, quantity_key

_METHOD = "method/"


def migrated(content: dict[str, Any], arrays: Mapping[str, Array]) -> dict[str, Any]:
    """Format 1 kept its method's arrays under a prefix, and didn't list them."""
    own = {name.removeprefix(_METHOD): array for name, array in arrays.items() if name.startswith(_METHOD)}
    card, fitted, health = content["card"], content["fitted"], content["card"]["health"]
    extractor, channels, examples = health["gauge"], card["ranges"]["channels"], health["examples"]
    feature = "motion-indicators" if extractor["drives"] else "signal-indicators"
    sensed = {joint_of(channel) for channel in channels if not is_context(channel)}
    return {
        "format_version": 2,
        "features": {feature: 1},
        "provenance": {key: card[key] for key in ("trained_at", "trained_with", "simulated", "skipped")}
        | {"recordings": card["recordings"], "groups": card["groups"]},
        "input": {
            "sample_rate": card["sample_rate"],
            "robot": card["robot"],
            "ranges": card["ranges"] | {"roughness": None, "flags": _flags(card["ranges"])},
        },
        "labels": card["labels"],
        "method": {
            "name": card["method"],
            "version": card["method_version"],
            "settings": card["settings"],
            "calibration": card["calibration"],
            "held_out_accuracy": card["held_out_accuracy"],
            "validation": card["validation"],
            "fitted": fitted | {"arrays": own},
        },
        "grounds": card["grounds"],
        "health": {
            "robots": health["robots"],
            "trained_until_s": health["trained_until_s"],
            "unwatched_joints": sorted(set(map(joint_of, channels)) - sensed),
            "arm": None,
            "signals": {
                "indicators": {
                    "feature": feature,
                    **{key: extractor[key] for key in ("channels", "sample_rate", "window", "scale", "drives")},
                    "cycle_template": extractor["template"],
                },
                "joints": {joint: _with_scaling(own) for joint, own in health["joints"].items()},
                "limit": health["limit"],
                "usual_distance": health["usual"],
                "examples": examples
                and {
                    "joints": {j: _with_scaling(own) for j, own in examples["joints"].items()},
                    # Format 1 left these margins to its reader.
                    "limit": 1.5 * examples["limit"],
                    "healthy_limit": 1.25 * examples["limit"],
                },
                "short_window_factors": health["slacks"],
            },
        },
    }


def _flags(ranges: dict[str, Any]) -> list[str]:
    """Format 1 took columns of 0 and 1 for sensors."""
    return [
        channel
        for channel, largest in zip(ranges["channels"], ranges["largest"], strict=True)
        if largest == 1 and quantity_key(channel) not in UNITS and channel not in ranges["must_update"]
    ]


def _with_scaling(joint: dict[str, Any]) -> dict[str, Any]:
    return {"score_scaling" if key == "ruler" else key: value for key, value in joint.items()}
