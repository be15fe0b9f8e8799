import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from jointdx.cli import printer
from jointdx.cli.printer import Printer

LINES = [str(number).ljust(10_000) for number in range(200)]
"""Far more than a pipe holds."""


@pytest.fixture
def pipe(monkeypatch):
    monkeypatch.setattr(printer, "_MOST_WAITING", 5)
    monkeypatch.setattr(printer, "_LAST_WAIT_S", 60)
    ends = os.pipe()
    with os.fdopen(ends[0]) as reader, os.fdopen(ends[1], "w") as writer:
        yield reader, writer


@pytest.mark.parametrize("patient", [False, True])
def test_every_line_is_printed_in_order_or_counted_and_a_patient_printer_loses_none(pipe, patient):
    (reader, writer), losses = pipe, []
    out = Printer(writer, on_loss=losses.append, patient=patient)
    with ThreadPoolExecutor(1) as pool:
        early = patient and pool.submit(reader.read)
        for line in LINES:
            out.print(line)
        text = early or pool.submit(reader.read)
        out.close()
        writer.close()
    numbers = [int(line) for line in text.result().splitlines()]
    assert (numbers, numbers[-1]) == (sorted(numbers), 199)
    assert (len(numbers) + sum(losses), bool(losses)) == (200, not patient)


def test_a_reader_that_has_gone_is_an_error_and_no_endless_wait(pipe):
    reader, writer = pipe
    reader.close()
    out = Printer(writer, patient=True)
    with pytest.raises(BrokenPipeError):
        for line in LINES:
            out.print(line)
