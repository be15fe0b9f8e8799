"""Diagnoses as CSV, a row for each recording."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields
from pathlib import Path

from jointdx import files
from jointdx.diagnosis import Diagnosis, Friction
from jointdx.errors import InputError
from jointdx.report.wording import stated_confidence, stated_label

_COLUMNS = (
    *("file", "robot", "recorded_at", "status", "label", "confidence", "abnormal_joints", "novelty"),
    *("alarm_joints", "alarm_onset", "alarm_raised_at", "alarm_rate_per_day"),
    *("evidence", "new_conditions", "reason", "warnings", "simulated"),
)
_READ_BY_NAME = ("manifest.csv", "events.csv")


def write_csv(diagnoses: Diagnosis | Iterable[Diagnosis], path: str | os.PathLike[str]) -> Path:
    """Write what :func:`jointdx.diagnose` gave. Only an earlier file of this kind is ever replaced."""
    check_csv_destination(Path(path))
    listed = [diagnoses] if isinstance(diagnoses, Diagnosis) else list(diagnoses)
    joints = list(dict.fromkeys(joint for diagnosis in listed for joint in diagnosis.joints or ()))
    measured = list(dict.fromkeys(joint for diagnosis in listed for joint in diagnosis.friction))
    header = [*_COLUMNS, *(f"distance_{joint}" for joint in joints), "unjudged_joints"]
    header += [f"friction_{field.name}_{joint}" for joint in measured for field in fields(Friction)]
    files.write_csv(Path(path), [header, *([*_cells(d), *_joint_cells(d, joints, measured)] for d in listed)])
    return Path(path)


def check_csv_destination(path: Path, sources: Sequence[Path] = ()) -> None:
    """``sources`` are the files and folders being diagnosed."""
    files.check_replaceable(path, suffixes=(".csv",), mark=",".join(_COLUMNS), kind="a table of diagnoses")
    if path.name.lower() in _READ_BY_NAME:
        raise InputError(f"{path} would be taken for a data set's own file. Choose another name.")
    for source in sources:
        if path.resolve().is_relative_to(source.resolve()) and not (source / "manifest.csv").is_file():
            raise InputError(f"{path} would be read as a recording of {source} next time. Choose another place.")


def _joint_cells(diagnosis: Diagnosis, joints: Sequence[str], measured: Sequence[str]) -> list[object]:
    cells: list[object] = [*map((diagnosis.joints or {}).get, joints), " ".join(diagnosis.unjudged_joints)]
    for own in map(diagnosis.friction.get, measured):
        cells += astuple(own) if own else [None] * len(fields(Friction))
    return cells


def _cells(diagnosis: Diagnosis) -> list[object]:
    alarms = diagnosis.alarms
    return [
        *(diagnosis.file, diagnosis.robot, diagnosis.recorded_at, diagnosis.status),
        *(stated_label(diagnosis), stated_confidence(diagnosis)),
        *(" ".join(filter(None, diagnosis.abnormal_joints)), diagnosis.novelty),
        " ".join(alarm.joint or "robot" for alarm in alarms),
        " ".join(alarm.onset for alarm in alarms),
        " ".join(alarm.raised_at for alarm in alarms),
        " ".join("unknown" if alarm.rate_per_day is None else f"{alarm.rate_per_day:f}" for alarm in alarms),
        " ".join(item.text for item in diagnosis.evidence),
        *(" ".join(diagnosis.new_conditions), diagnosis.reason, " ".join(diagnosis.warnings), diagnosis.simulated),
    ]
