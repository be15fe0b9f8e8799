"""How a recording's speeds, temperatures and payload lie outside those of training, in words."""

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.health.arm.model import ArmModel

_NOTABLE_SPEED, _NOTABLE_C, _NOTABLE_PAYLOAD = 1.5, 8.0, 0.5


def condition_sentences(
    model: ArmModel, *, speed: FloatArray, temperature_c: FloatArray, payload: float, load_change: FloatArray
) -> list[str]:
    """Means over a recording: ``load_change`` for each effort, and the arrays before it for each joint, or NaN."""
    axes, sentences = model.sensors.axes, []
    low, high = model.speed_range.T
    beyond = np.nan_to_num(np.maximum(low / (speed + 1e-9), speed / np.where(high > 0, high, np.nan)))
    if beyond[row := int(beyond.argmax())] > _NOTABLE_SPEED:
        speeds_rad_s = axes[row].usual_speed_rad_s * np.array([speed[row], low[row], high[row]])
        (now, least, most), unit = axes[row].shown(speeds_rad_s)
        sentences.append(
            f"The speed of {axes[row].joint} is {now:.3g} {unit}/s here, and was {least:.3g} to {most:.3g} in training."
        )
    low, high = model.temperature_range_c.T
    beyond = np.nan_to_num(np.maximum(low - temperature_c, temperature_c - high))
    if beyond[row := int(beyond.argmax())] > _NOTABLE_C:
        sentences.append(
            f"The temperature of {axes[row].joint} is {temperature_c[row]:.0f}, and training saw {low[row]:.0f} to "
            f"{high[row]:.0f}."
        )
    least, most = model.payload_range
    if max(least - payload, payload - most) > _NOTABLE_PAYLOAD:
        row = int(np.abs(load_change).argmax())
        sentences.append(
            f"The payload is {'heavier' if payload > most else 'lighter'} than any in training: it changes the load in "
            f"{model.efforts[row]} by {load_change[row]:+.0%}."
        )
    return sentences
