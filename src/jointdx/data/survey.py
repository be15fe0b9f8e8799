"""What a data set's recordings have in common, found from their first rows."""

import logging
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jointdx.channels import is_temperature, usual_name
from jointdx.data.dataset import Dataset
from jointdx.data.entry import Entry
from jointdx.errors import InputError
from jointdx.progress import track
from jointdx.signal.resampling import same_rate

log = logging.getLogger(__name__)


class Survey(NamedTuple):
    entry: Entry
    channels: set[str]
    sample_rate: float
    simulated: bool


def survey_all(dataset: Dataset, skipped: dict[Entry, str]) -> Iterator[Survey]:
    for entry in track(dataset.entries, "Checking"):
        try:
            stream = entry.open(dataset.robot, wanted=())
            yield Survey(entry, set(stream.available), stream.known_clock().sample_rate, stream.simulated)
        except InputError as error:
            skipped[entry] = str(error)


def common_channels(surveys: list[Survey], skipped: dict[Entry, str]) -> tuple[str, ...]:
    """The channels that most recordings have, and last the temperatures, if all have them."""
    surveys = _spelled_alike(surveys)
    counts = Counter(channel for survey in surveys for channel in survey.channels)
    common = {channel for channel, count in counts.items() if 2 * count > len(surveys)}
    if not common:
        raise InputError(
            f"No channel is in most of the recordings: {surveys[0].entry.name} has "
            f"{', '.join(sorted(surveys[0].channels))}. Name the columns alike, or map them in a robot file."
        )
    if rare := sorted(set(counts) - common):
        log.warning("Left out, since half of the recordings or more lack them: %s.", ", ".join(rare))
    channels = {channel for channel in common if not is_temperature(channel)} or common
    for entry, present, *_ in surveys:
        if lacking := sorted(channels - present):
            skipped[entry] = (
                f"{entry.name} lacks {', '.join(lacking)}, which the other recordings have. "
                "Add the column, or map it in a robot file."
            )
    temperatures = {channel for channel in common - channels if counts[channel] == len(surveys)}
    return (*sorted(channels), *sorted(temperatures))


def _spelled_alike(surveys: list[Survey]) -> list[Survey]:
    """Where some say speed and others velocity, all take the commoner word."""
    counts = Counter(channel for survey in surveys for channel in survey.channels)
    commonest = {usual_name(channel): channel for channel in sorted(counts, key=lambda own: (counts[own], own))}
    return [
        survey._replace(
            channels={c if (usual := commonest[usual_name(c)]) in survey.channels else usual for c in survey.channels}
        )
        for survey in surveys
    ]


def common_rate(surveys: list[Survey]) -> float:
    """Mixed rates all go a little below the slowest, so that no filter's mark tells one logger's label apart."""
    rates = np.sort([survey.sample_rate for survey in surveys])
    slowest = [float(rate) for rate in rates if same_rate(rate, rates[0])]
    rate = slowest[len(slowest) // 2]
    if len(slowest) < len(rates):
        name = min(surveys, key=lambda survey: survey.sample_rate).entry.name
        log.warning(
            "Rates run from %g Hz (%s) to %g Hz, so all are resampled to %g Hz.", rate, name, rates[-1], 0.8 * rate
        )
        return 0.8 * rate
    return rate
