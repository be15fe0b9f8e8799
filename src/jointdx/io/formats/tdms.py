"""National Instruments' TDMS files."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

from nptdms import TdmsFile
from nptdms.log import log_manager

from jointdx.io.table import CUT_SHORT, Table, table_of_arrays


def open_tables(path: Path) -> list[Table]:
    # The library reads on past a segment of the wrong size, and says so only in its log.
    complaints: list[logging.LogRecord] = []
    log_manager.console_handler.addFilter(complaints.append)
    try:
        # Given a path, it would trust an index file beside it, which a crash leaves out of step.
        file = TdmsFile.open(path.open("rb"))
    finally:
        log_manager.console_handler.removeFilter(complaints.append)
    misfits = sum("not a multiple" in record.getMessage() for record in complaints)
    if misfits > file.file_status.incomplete_final_segment:
        raise ValueError("a segment's size doesn't fit its channels, so it is damaged")
    channels = {f"{group.name}/{channel.name}": channel for group in file.groups() for channel in group.channels()}
    groups: dict[tuple[int, float | None], dict[str, Any]] = defaultdict(dict)
    ignored = {}
    for name, channel in channels.items():
        if not len(channel):
            ignored[name] = "empty"
        elif str(channel.properties.get("wf_xunit_string")).casefold() == "hz":
            ignored[name] = "a spectrum"
        else:
            step_s = channel.properties.get("wf_increment")
            # LabVIEW writes a step of 1 where none was set.
            groups[len(channel), float(f"{1 / step_s:.12g}") if step_s and step_s != 1 else None][name] = channel
    if not groups:
        raise ValueError("it holds no signal over time")
    problems = dict(CUT_SHORT) if any("Last segment" in record.getMessage() for record in complaints) else {}
    return [
        table_of_arrays(groups[length, rate], sample_rate=rate, ignored=ignored, problems=problems)
        for length, rate in sorted(groups, key=lambda key: -key[0])
    ]
