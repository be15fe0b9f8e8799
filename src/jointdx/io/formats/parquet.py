"""Parquet files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from jointdx.arrays import FloatArray
from jointdx.io.formats.arrow import column_floats, is_number_or_time
from jointdx.io.table import BLOCK_ROWS, NOT_NUMBERS, Table


def open_tables(path: Path) -> list[Table]:
    # A buffer makes Arrow stream each row group, however large, and not load it whole.
    file = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)
    schema = file.schema_arrow

    def blocks(columns: Sequence[str]) -> Iterator[list[FloatArray]]:
        for batch in file.iter_batches(BLOCK_ROWS, columns=columns, use_threads=file.metadata.num_rows > BLOCK_ROWS):
            yield [column_floats(batch.column(column)) for column in columns]

    table = Table(
        [field.name for field in schema if is_number_or_time(field.type)],
        blocks,
        simulated=(schema.metadata or {}).get(b"jointdx.simulated") == b"true",
        dates=[field.name for field in schema if hasattr(field.type, "unit")],
        ignored={field.name: NOT_NUMBERS for field in schema if not is_number_or_time(field.type)},
        dials_s={field.name: 86_400.0 for field in schema if pa.types.is_time(field.type)},
    )
    return [table]
