"""The whole product in one go, on a simulated fleet."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jointdx.diagnosis import Diagnosis
from jointdx.files import filling
from jointdx.model.model import Model, diagnose
from jointdx.model.training import train
from jointdx.report.health_report import write_report
from jointdx.report.page import REPORT, check_page_destination
from jointdx.simulation import RIGS
from jointdx.simulation.datasets import write_plan
from jointdx.simulation.presets import PRESETS, Plan, Take

_RECORDINGS_A_YEAR, _SEED = 52, 9
# No fault of the preset begins before May. With this seed, by today one robot is repaired and two are wearing out.
_TRAINED_UNTIL, _TODAY = "2025-04-15", "2025-09-25"
# The fleet's third fault is left out, to show one that nobody labelled.
_TAUGHT = ("j2:sun_pitting", "j3:planet_crack")
_EXAMPLES_PER_FAULT = 15


class Demo(NamedTuple):
    model: Model
    truth: dict[str, str]
    """Each robot's label today."""
    diagnoses: list[Diagnosis]
    report: Path


def run_demo(folder: Path, report: Path | None = None) -> Demo:
    """Leaves ``training/``, ``new/``, ``model.jdx`` and by default the report in a new or empty folder."""
    if report:
        check_page_destination(report)
    with filling(folder, last=REPORT) as new:
        model, truth, diagnoses = _write_demo(new, report or new / REPORT)
    diagnoses = [replace(found, file=str(folder / Path(found.file).relative_to(new))) for found in diagnoses]
    return Demo(model, truth, diagnoses, report or folder / REPORT)


def _write_demo(folder: Path, report: Path) -> tuple[Model, dict[str, str], list[Diagnosis]]:
    takes, events = replace(PRESETS["wear"], per_label=_RECORDINGS_A_YEAR).plan(_SEED)
    past = [take for take in takes if str(take.columns["recorded_at"]) < _TRAINED_UNTIL]
    since = [take for take in takes if _TRAINED_UNTIL <= str(take.columns["recorded_at"]) < _TODAY]
    model = train(write_plan(Plan(past + _seeded_faults(past), []), RIGS["wear"], folder / "training"))
    model.save(folder / "model.jdx")
    new = write_plan(Plan(since, [e for e in events if str(e["at"]) < _TODAY]), RIGS["wear"], folder / "new")
    diagnoses = diagnose(model, new, events=new.parent / "events.csv")
    write_report(diagnoses, report, events=new.parent / "events.csv")
    return model, {str(take.columns["robot"]): take.label for take in since}, diagnoses


def unused_report_name() -> Path:
    """In the working folder."""
    names = (Path("jointdx-demo.html" if number == 1 else f"jointdx-demo-{number}.html") for number in count(1))
    return next(name for name in names if not name.exists() and not name.is_symlink())


def _seeded_faults(healthy: list[Take]) -> list[Take]:
    """Some of the healthy runs again, each with a fault."""
    rng = np.random.default_rng(0)
    return [
        replace(healthy[number], label=label, severity=round(rng.uniform(0.15, 1), 2), seed=int(rng.integers(2**63)))
        for label in _TAUGHT
        for number in rng.choice(len(healthy), _EXAMPLES_PER_FAULT, replace=False)
    ]
