"""Running a paper's experiment from its data to its report."""

import logging
import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from jointdx.channels import source_rows
from jointdx.cluster import require_cluster
from jointdx.data.dataset import load_dataset
from jointdx.errors import InputError
from jointdx.files import filling, replacing, require_empty
from jointdx.methods.interface import Settings
from jointdx.methods.registry import get_method, settings_of_each
from jointdx.reducers import checked_count
from jointdx.report.page import REPORT, PageTable, Section, write_sections
from jointdx.reproduction.estimating import rough_duration
from jointdx.reproduction.jobs import run_jobs
from jointdx.reproduction.paper import Paper, Scale
from jointdx.reproduction.samples import Samples, cut_samples
from jointdx.robot import RobotLike
from jointdx.simulation import simulate

log = logging.getLogger(__name__)

PAPERS = ("md-ca-cnn", "ms-secnn", "fisher-sae")
_STORE = ".runs"
# Samples × channels. The full size holds all of the largest preset, in 4 GB.
_BUDGET_VALUES = {False: 200_000_000, True: 1_000_000_000}


class Reproduction(NamedTuple):
    page: Path
    notes: list[str]
    tables: list[PageTable]
    skipped: list[str]


def reproduce(
    paper: str,
    out: str | os.PathLike[str],
    *,
    data: Any = None,
    full: bool = False,
    methods: Sequence[str] = (),
    settings: Settings | None = None,
    trials: int | None = None,
    per_label: int | None = None,
    sample_rate: float | None = None,
    robot: RobotLike = None,
    seed: int = 0,
    device: str = "cpu",
    cluster: str | None = None,
) -> Reproduction:
    """Write each of the paper's tables as CSV, and its figures as one offline page, beside the published ones.

    Without ``data``, the paper's rig is simulated. ``methods`` replaces the paper's list. Finished runs are kept in
    ``out``, so the same call goes on after an interruption. The workers of a Dask ``cluster`` must see ``out``.
    """
    if paper not in PAPERS:
        raise InputError(f"There is no paper called {paper!r}. Choose from {', '.join(PAPERS)}.")
    experiment: Paper = import_module(f"jointdx.reproduction.{paper.replace('-', '_')}").PAPER
    scale = experiment.full if full else experiment.quick
    if trials is not None:
        scale = replace(scale, trials=checked_count(trials, name="--trials", least=1))
    if per_label is not None:
        scale = replace(scale, per_label=checked_count(per_label, name="--per-label", least=2))
    names = list(dict.fromkeys(methods or experiment.methods))
    usual = {key: value for key, value in scale.settings.items() if any(key in get_method(m).DEFAULTS for m in names)}
    scale = replace(scale, settings=usual | dict(settings or {}))
    chosen = settings_of_each(names, scale.settings, seed=seed, device=device)
    require_cluster(cluster)
    store = Path(out, _STORE, paper)
    if not store.is_dir():
        require_empty(Path(out))
    store.mkdir(parents=True, exist_ok=True)

    # A cluster's workers map the samples, and can't see this machine's own temporary folder.
    with tempfile.TemporaryDirectory(dir=None if cluster is None else store) as scratch:
        source = data
        if data is None:
            source = simulate(
                experiment.preset, Path(scratch, "data"), per_label=scale.per_label, seed=seed, cluster=cluster
            )
        samples = cut_samples(
            load_dataset(source, sample_rate=sample_rate, robot=robot),
            Path(scratch),
            window=experiment.window,
            step=experiment.step,
            per_label=scale.per_label,
            budget_values=_BUDGET_VALUES[full or per_label is not None],
        )
        for reason in samples.skipped:
            log.warning("Left out: %s", reason)
        unfit = [name for name in names if not source_rows(samples.channels, chosen[name].get("source", "all"))]
        chosen = {name: own for name, own in chosen.items() if name not in unfit} or chosen
        jobs = experiment.plan(samples, chosen, scale)
        if full:
            duration = rough_duration(jobs, samples, cluster=cluster)
            log.warning("%d runs, in roughly %s. After an interruption, the same command goes on.", len(jobs), duration)
        sections = experiment.report(samples, list(chosen), run_jobs(jobs, samples, store, cluster=cluster))

    notes = _notes(experiment, scale, samples, chosen, data, unfit)
    key = PageTable("labels", ["label", "number"], [[label, n + 1] for n, label in enumerate(samples.label_names)])
    sections = [*sections, Section("Labels", "The figures number the labels.", key)]
    sections = [section._replace(table=_marked(section.table, samples)) for section in sections]
    title = f"{experiment.title} on {'simulated' if samples.simulated else 'your'} recordings"
    tables = [section.table for section in sections if section.table]
    with filling(Path(out), last=REPORT, replaces=_tables_ever_written(store / "tables.txt", now=tables)) as new:
        write_sections(new, title=title, lead=notes, sections=sections)
    return Reproduction(Path(out, REPORT), notes, tables, samples.skipped)


def _tables_ever_written(listing: Path, *, now: list[PageTable]) -> list[str]:
    """Their files' names. A table that only an earlier run in this folder had would pass for part of this one."""
    names = sorted({*(listing.read_text().split() if listing.exists() else ()), *(table.name for table in now)})
    with replacing(listing) as file:
        file.write("\n".join(names).encode())
    return [f"{Path(name).name}.csv" for name in names]


def _notes(
    paper: Paper, scale: Scale, samples: Samples, chosen: dict[str, Settings], data: Any, unfit: list[str]
) -> list[str]:
    origin = f"the {paper.preset} preset" if data is None else "the given data set"
    notes = [
        f"Our figures are from {samples.recordings} {'simulated ' * samples.simulated}recordings of {origin}, as "
        f"{len(samples.labels)} samples of {samples.length} points at {samples.sample_rate:g} Hz. The published ones "
        "are from the paper's own recordings, which are private, so the two are not measurements of one thing."
    ]
    full = paper.full
    ours = {"trials": scale.trials, "folds per trial": scale.folds, "recordings per label": scale.per_label or "all"}
    theirs = {"trials": full.trials, "folds per trial": full.folds, "recordings per label": "all", **full.settings}
    ours |= {key: own[key] for own in chosen.values() for key in {**full.settings, **scale.settings} if key in own}
    changes = [
        f"{key} {value}" + (f" (full: {theirs[key]})" if key in theirs else "")
        for key, value in ours.items()
        if str(value) != str(theirs.get(key))
    ]
    notes.append(f"Changed from the full protocol: {'; '.join(changes)}." if changes else "This is the full protocol.")
    if unfit:
        notes.append(f"Left out, since the recordings lack their signal: {', '.join(unfit)}.")
    return notes


def _marked(table: PageTable | None, samples: Samples) -> PageTable | None:
    """A CSV file travels without its page, so its first heading says when the data is simulated."""
    if table is None or not samples.simulated:
        return table
    return table._replace(header=[f"{table.header[0]} (simulated data)", *table.header[1:]])
