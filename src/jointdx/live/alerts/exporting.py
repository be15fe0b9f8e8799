"""Confirmed alerts as a data set for ``train``."""

import logging
import math
from pathlib import Path

from jointdx.data.dataset import Dataset, load_dataset
from jointdx.errors import InputError
from jointdx.files import filling, replacing, write_csv
from jointdx.live.history.tables import stored_at
from jointdx.model.following import timestamp

log = logging.getLogger(__name__)

_MANIFEST = "manifest.csv"


def export_alerts(history: Path, out: Path, *, earlier: Path | None = None) -> int:
    """Write the periods that showed each confirmed alert, and count them. The manifest also lists ``earlier`` data."""
    if not history.is_file():
        raise InputError(f"{history} doesn't exist. Name the history file of jointdx watch.")
    dataset = load_dataset(earlier) if earlier else None
    with filling(out, last=_MANIFEST) as new:
        return _write_dataset(history, new, dataset)


def _write_dataset(history: Path, out: Path, dataset: Dataset | None) -> int:
    rows: list[dict[str, object]] = []
    with stored_at(history) as stored:
        for alert in stored.confirmed_alerts():
            signals = [signal for signal in stored.signals(alert.id) if signal.shows_it]
            if not signals and alert.kind == "change":
                log.warning("No signal is kept of the alert of %s on %s.", timestamp(alert.raised_s), alert.robot)
            for signal in signals:
                file = f"recordings/{len(rows) + 1:05}.npz"
                with replacing(out / file) as recording:
                    recording.write(stored.signal_npz(signal.id) or b"")
                # One episode is one damaged part, which must not be on both sides of a split.
                names = {"file": file, "label": alert.review_label, "group": f"alert-{alert.id}", "robot": alert.robot}
                rows.append(names | {"recorded_at": timestamp(signal.start_s), "simulated": alert.simulated})
    if not (exported := len(rows)):
        raise InputError(f"{history} holds no confirmed alert with a signal. Confirm one on the dashboard first.")
    if dataset:
        dataset.robot.save(out / "robot.toml")
        rows += [
            {
                **entry.columns,
                "file": Path(entry.source).absolute(),
                "label": entry.label,
                "group": entry.group,
                "sample_rate": entry.sample_rate and f"{entry.sample_rate:.6f}",
                "start": entry.start_s,
                "stop": entry.stop_s if math.isfinite(entry.stop_s) else None,
            }
            for entry in dataset.entries
        ]
    header = list(dict.fromkeys(key for row in rows for key in row))
    write_csv(out / _MANIFEST, [header, *([row.get(key) for key in header] for row in rows)])
    return exported
