"""A table of a run as JSON Lines, CSV, XLSX or Parquet, streamed."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from longline_core.results import index

Batches = Iterable[pa.RecordBatch]
_SHEET_ROWS = 1_048_576
_CELL_LENGTH = 32_767
_FORMULA = r"^(\s*[=+@-]|[\t\r])"
_encoder = msgspec.json.Encoder()


def _as_text(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Times in ISO 8601 and request bodies as text, for the formats that have no type for them."""
    columns = []
    for column in batch.columns:
        if pa.types.is_timestamp(column.type):
            spaced = column.cast(pa.timestamp("us")).cast(pa.string())
            column = pc.binary_join_element_wise(pc.replace_substring(spaced, " ", "T"), "Z", "")
        columns.append(column.cast(pa.string()) if pa.types.is_binary(column.type) else column)
    return pa.record_batch(columns, names=batch.schema.names)


def _tuples(batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in batch.columns), strict=True)


def json_rows(batch: pa.RecordBatch) -> Iterator[dict[str, Any]]:
    """Rows for `json_line`."""
    names = batch.schema.names
    for values in _tuples(_as_text(batch)):
        row = dict(zip(names, values, strict=True))
        if "params" in row:
            row["params"] = msgspec.Raw(row["params"])
        yield row


def json_line(row: dict[str, Any]) -> bytes:
    return _encoder.encode(row) + b"\n"


def _jsonl(_schema: pa.Schema, batches: Batches, file: BinaryIO) -> None:
    for batch in batches:
        file.write(b"".join(map(json_line, json_rows(batch))))


def _csv(schema: pa.Schema, batches: Batches, file: BinaryIO) -> None:
    """With a byte order mark, or Excel misreads it; with an apostrophe before what a spreadsheet would evaluate."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    sheet = csv.writer(text)
    sheet.writerow(schema.names)
    for batch in map(_as_text, batches):
        columns = [
            pc.replace_substring_regex(column, _FORMULA, r"'\1") if pa.types.is_string(column.type) else column
            for column in batch.columns
        ]
        sheet.writerows(_tuples(pa.record_batch(columns, names=schema.names)))
    text.detach()


def _xlsx(schema: pa.Schema, batches: Batches, file: BinaryIO) -> None:
    """A full sheet goes on in the next."""
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        bold = book.add_format({"bold": True})

        def new_sheet() -> Any:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, schema.names, bold)
            sheet.freeze_panes(1, 0)
            return sheet

        sheet, line = new_sheet(), 0
        for row in (row for batch in batches for row in _tuples(_as_text(batch))):
            sheet, line = (sheet, line + 1) if line + 1 < _SHEET_ROWS else (new_sheet(), 1)
            for column, value in enumerate(row):
                if isinstance(value, str):
                    # xlsxwriter takes "<r>…</r>" for its own rich text, and would write it unescaped.
                    text = f"{value} " if value.startswith("<r>") and value.endswith("</r>") else value
                    sheet.write_string(
                        line, column, text if len(text) <= _CELL_LENGTH else text[: _CELL_LENGTH - 1] + "…"
                    )
                elif value is not None:
                    sheet.write_number(line, column, value)


def _parquet(schema: pa.Schema, batches: Batches, file: BinaryIO) -> None:
    with pq.ParquetWriter(file, schema, compression=index.COMPRESSION) as table:
        for batch in batches:
            table.write_batch(batch)


FORMATS: dict[str, Callable[[pa.Schema, Batches, BinaryIO], None]] = {
    ".jsonl": _jsonl,
    ".csv": _csv,
    ".xlsx": _xlsx,
    ".parquet": _parquet,
}
