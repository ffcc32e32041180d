"""The Parquet tables of a run."""

from collections.abc import Sequence
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from longline_core.records import Request, Row

_TYPES = {
    "depth": pa.int32(),
    "status": pa.int32(),
    "attempts": pa.int32(),
    "fetched_at": pa.timestamp("us", "UTC"),
    "size": pa.int64(),
    "seconds": pa.float64(),
    "offset": pa.int64(),
    "length": pa.int64(),
    "token": pa.int64(),
    "part_size": pa.int64(),
    "body": pa.binary(),
}


def _schema(names: Sequence[str]) -> pa.Schema:
    return pa.schema([(name, _TYPES.get(name, pa.string())) for name in names])


WORK = _schema(Row.__struct_fields__)
"""Rows as writers leave them for the seal."""
INDEX = _schema([name for name in WORK.names if name not in ("token", "part_size", "part_sha256")])
UNFETCHED = _schema(["url", "method", "parent", "depth", "request", "purpose", "body"])
COMPRESSION = "zstd"


def _table(rows: Sequence[Sequence[Any]], schema: pa.Schema) -> pa.Table:
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return pa.table(
        [pa.array(column, field.type) for column, field in zip(columns, schema, strict=True)], schema=schema
    )


def work_file(rows: Sequence[Row]) -> bytes:
    sink = pa.BufferOutputStream()
    table = _table([msgspec.structs.astuple(row) for row in rows], WORK)
    pq.write_table(table, sink, compression="snappy", use_dictionary=False, write_statistics=False)
    return bytes(sink.getvalue())


def unfetched_table(requests: Sequence[Request]) -> pa.Table:
    rows = [(r.url, r.method, r.parent or None, r.depth, r.id, r.purpose.name.lower(), r.body) for r in requests]
    return _table(rows, UNFETCHED)


def open_file(content: bytes) -> pq.ParquetFile:
    return pq.ParquetFile(pa.BufferReader(content))
