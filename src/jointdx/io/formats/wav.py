"""WAV files. Channels are kept apart, and whole numbers are scaled to ±1."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import soundfile

from jointdx.arrays import FloatArray
from jointdx.io.table import BLOCK_ROWS, CUT_SHORT, Table


def open_tables(path: Path) -> list[Table]:
    about = soundfile.info(path)
    names = [f"ch{n + 1}" for n in range(about.channels)]

    def blocks(columns: Sequence[str]) -> Iterator[list[FloatArray]]:
        with soundfile.SoundFile(path) as file:
            while len(block := file.read(BLOCK_ROWS, always_2d=True)):
                yield [block[:, names.index(column)] for column in columns]

    with path.open("rb") as file:
        tag, declared = file.read(4), int.from_bytes(file.read(4), "little")
    cut = tag == b"RIFF" and declared > path.stat().st_size - 8
    return [Table(names, blocks, about.samplerate, problems=dict(CUT_SHORT) if cut else {})]
