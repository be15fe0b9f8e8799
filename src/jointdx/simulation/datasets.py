"""Writing a preset as an ordinary data set: Parquet recordings, a manifest and a robot file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from jointdx.files import filling, write_csv
from jointdx.parallel import parallel_map
from jointdx.progress import track
from jointdx.reducers import checked_count
from jointdx.simulation.faults import checked_severity
from jointdx.simulation.presets import PRESETS, Plan, Take
from jointdx.simulation.rigs import Rig, rig_named

_MANIFEST = "manifest.csv"
# Fewer recordings are done before a second process has started.
_LEAST_FOR_WORKERS = 100


def simulate(
    preset: str,
    out: str | os.PathLike[str],
    *,
    per_label: int | None = None,
    seed: int = 0,
    severity: float | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Path:
    """Write a simulated data set into a new or empty folder, and return the path of its manifest.

    ``per_label`` counts the recordings of each label, or of each robot in a fleet's year. ``severity`` is that of
    every fault, or the one at which a joint fails in a fleet's year. Both default to the preset's own. Another
    ``seed`` gives new recordings of the same robots. ``workers`` counts processes, and ``cluster`` is the address of a
    Dask scheduler to use instead. Neither changes the data.
    """
    rig, experiment = rig_named(preset), PRESETS[preset]
    if per_label is not None:
        experiment = replace(experiment, per_label=checked_count(per_label, name="The count per label", least=1))
    if severity is not None:
        experiment = replace(experiment, severity=checked_severity(severity))
    plan = experiment.plan(checked_count(seed, name="The seed", least=0))
    return write_plan(plan, rig, out, workers=workers, cluster=cluster)


def write_plan(
    plan: Plan, rig: Rig, out: str | os.PathLike[str], *, workers: int | None = None, cluster: str | None = None
) -> Path:
    takes, events = plan
    if workers is None:
        jobs = -1 if len(takes) >= _LEAST_FOR_WORKERS else 1
    else:
        jobs = checked_count(workers, name="The number of workers", least=1)

    with filling(Path(out), last=_MANIFEST) as folder:
        (folder / "recordings").mkdir()
        rows = []
        # Workers write nothing, so none can add to a run that is being cleared.
        with parallel_map(partial(_parquet, rig=rig), takes, jobs=jobs, cluster=cluster) as contents:
            for number, (take, content) in enumerate(zip(track(takes, "Simulating"), contents, strict=True), start=1):
                file = f"recordings/{number:05}.parquet"
                (folder / file).write_bytes(content)
                rows.append(_manifest_row(file, take, rig))
        rig.robot.save(folder / "robot.toml")
        if events:
            _write_csv(folder / "events.csv", events)
        _write_csv(folder / _MANIFEST, rows)
    return Path(out) / _MANIFEST


def _parquet(take: Take, rig: Rig) -> bytes:
    columns = {"time": np.arange(rig.samples) / rig.sample_rate, **take.record(rig)}
    # pa.array would import pandas in every worker, only to learn that these are not its objects.
    arrays = [
        pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), [None, pa.py_buffer(column.tobytes())])
        for column in columns.values()
    ]
    table = pa.Table.from_arrays(arrays, names=list(columns), metadata={"jointdx.simulated": "true"})
    sink = pa.BufferOutputStream()
    # Quantised samples have empty low bytes, which compress away once they are stored side by side.
    pq.write_table(
        table, sink, compression="zstd", use_dictionary=False, use_byte_stream_split=True, write_statistics=False
    )
    return sink.getvalue().to_pybytes()


def _manifest_row(file: str, take: Take, rig: Rig) -> dict[str, object]:
    return {
        "file": file,
        "label": take.label,
        "group": take.group,
        "sample_rate": rig.sample_rate,
        "simulated": "true",
        **take.columns,
        "severity": take.severity,
        "payload_kg": take.payload_kg,
        "temperature_c": take.temperature_c,
    }


def _write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    write_csv(path, [list(rows[0]), *(list(row.values()) for row in rows)])
