"""Stretches and motions from closed-form signals."""

import numpy as np

from jointdx.features.axes import Axis
from jointdx.features.motion import FrameSize, Motion
from jointdx.recording import Stretch


def times(seconds, *, rate):
    return np.arange(round(seconds * rate)) / rate


def stretch_of(signals, *, rate, held=()):
    return Stretch(np.array([*signals.values()], np.float32), tuple(signals), rate, held=held)


def motion_of(signals, *, rate, usual_speed_rad_s=1.0):
    """Each ``position`` among the signals is a joint's angle in radians."""
    stretch = stretch_of(signals, rate=rate)
    angles = [channel for channel in signals if channel.endswith(".position")]
    axes = [Axis(c.partition(".")[0], c, None, False, usual_speed_rad_s=usual_speed_rad_s) for c in angles]
    return Motion(axes, FrameSize.of(rate, usual_samples=stretch.samples), stretch)


def back_and_forth(time_s, *, stroke_rad, speed_rad_s):
    """From zero to ``stroke_rad`` and back, at a steady speed."""
    return stroke_rad - np.abs(speed_rad_s * time_s % (2 * stroke_rad) - stroke_rad)
