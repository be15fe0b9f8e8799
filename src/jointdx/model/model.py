"""A trained model, and the library's verbs for using one."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from jointdx.data.dataset import list_entries
from jointdx.data.entry import Entry, require_times
from jointdx.data.events import read_events
from jointdx.diagnosis import Diagnosis
from jointdx.errors import InputError
from jointdx.io.stream import name_of
from jointdx.methods.interface import Fitted
from jointdx.model.card import Card
from jointdx.model.diagnosing import diagnose_entries
from jointdx.model.exporting import write_onnx
from jointdx.model.extending import with_added_label
from jointdx.model.file import read_model, write_model
from jointdx.robot import RobotLike, as_robot, checked_sample_rate


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    card: Card
    fitted: Fitted
    name: str = "The model"
    """For messages: its file, if it came from one."""

    @property
    def labels(self) -> list[str]:
        return self.card.labels

    @property
    def channels(self) -> list[str]:
        return self.card.ranges.channels

    @property
    def sample_rate(self) -> float:
        return self.card.sample_rate

    @property
    def min_duration_s(self) -> float:
        """The shortest recording that can be judged."""
        return self.fitted.min_samples / self.sample_rate

    def diagnose(
        self,
        recording: Any,
        *,
        sample_rate: float | None = None,
        channels: Sequence[str] | None = None,
        name: str | None = None,
    ) -> Diagnosis:
        """Judge one recording: anything that :func:`jointdx.read` takes or returns. ``name`` is the robot's.

        Raises :class:`jointdx.InputError` if it can't be read.
        """
        sample_rate = checked_sample_rate(sample_rate, origin="sample_rate")
        entry = Entry(
            recording, name_of(recording), sample_rate=sample_rate, channels=channels, robot=_robot_name(name)
        )
        [diagnosis] = diagnose_entries(self.card, self.fitted, [entry])
        if not diagnosis.readable:
            raise InputError(diagnosis.reason)
        return diagnosis

    def add_fault(
        self, label: str, data: Any, *, sample_rate: float | None = None, channels: Sequence[str] | None = None
    ) -> "Model":
        """A new model that also knows ``label``, from a few recordings of it. For ms-secnn, mscnn and wdcnn."""
        entries = list_entries(data, sample_rate=sample_rate, channels=channels)
        return Model(*with_added_label(self.card, self.fitted, label, entries))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .jdx file. An earlier one stays whole until the new one is complete."""
        write_model(Path(path), self.card, self.fitted)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write a network as an .onnx file: raw windows in, calibrated probabilities out."""
        write_onnx(Path(path), self.card, self.fitted, name=self.name)

    def summary(self) -> dict[str, Any]:
        """What ``jointdx train --json`` prints."""
        card, cycle = self.card, self.card.health.cycle
        return {
            "method": card.method,
            "labels": {
                label: {"recordings": card.recordings[label], "groups": card.groups[label]} for label in card.labels
            },
            "channels": self.channels,
            "sample_rate": card.sample_rate,
            "cycle_s": self.fitted.description.get("cycle_s") or (cycle and cycle / card.sample_rate),
            "min_duration_s": self.min_duration_s,
            "held_out_accuracy": card.held_out_accuracy,
            "validation": card.validation,
            "health": card.grounds
            and asdict(card.grounds) | {"robots": [robot for robot in card.health.baselines if robot]},
            "skipped": card.skipped,
            "simulated": card.simulated,
        }

    def __repr__(self) -> str:
        return f"<Model {self.card.method or 'of health'}: {len(self.labels)} labels, {len(self.channels)} channels>"


def _robot_name(name: str | None) -> str | None:
    return (name or "").strip().casefold() or None


def load_model(path: str | os.PathLike[str]) -> Model:
    return Model(*read_model(Path(path)), name=str(path))


def diagnose(
    model: Model | str | os.PathLike[str],
    data: Any,
    *,
    sample_rate: float | None = None,
    channels: Sequence[str] | None = None,
    robot: RobotLike = None,
    name: str | None = None,
    events: str | os.PathLike[str] | None = None,
    cluster: str | None = None,
) -> list[Diagnosis]:
    """Judge every recording in a file, folder or manifest, or in a list of those and of recordings in memory.

    One that can't be read comes back as ``cannot_judge``. ``robot`` replaces the robot file that the model keeps.
    ``name`` is the robot's, for the recordings that no manifest gives one.
    Each repair in the ``events`` file starts a baseline again. ``cluster`` is a Dask scheduler's address.
    """
    model = model if isinstance(model, Model) else load_model(model)
    card = model.card if robot is None else replace(model.card, robot=as_robot(robot))
    entries = list_entries(data, sample_rate=sample_rate, channels=channels)
    entries = [replace(entry, robot=entry.robot or _robot_name(name)) for entry in entries]
    if events is not None:
        require_times(entries)
    return diagnose_entries(card, model.fitted, entries, [] if events is None else read_events(events), cluster=cluster)
