"""Packs outcomes into as few messages as the bus allows."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from longline_core.bus import MAX_RECORDS
from longline_core.records import Parcel, Row
from spider_manager.visit import Conclusion

_MOST_ROWS = 100
"""At 30 KB for the largest row, this keeps a parcel under 4 MiB."""


def parcels_of(conclusions: Iterable[Conclusion]) -> list[Parcel]:
    """Leaves the conclusions as they are, so that they can be packed again."""
    by_run: dict[str, list[tuple[Row, bytes]]] = defaultdict(list)
    for conclusion in conclusions:
        if conclusion.row:
            by_run[conclusion.run.id].append((conclusion.row, conclusion.records))
    parcels = []
    for run, outcomes in by_run.items():
        rows: list[Row] = []
        pieces: list[bytes] = []
        size = 0
        for row, records in outcomes:
            if rows and (size + len(records) > MAX_RECORDS or len(rows) == _MOST_ROWS):
                parcels.append(Parcel(run, rows, b"".join(pieces)))
                rows, pieces, size = [], [], 0
            rows.append(replace(row, offset=size + (row.offset or 0)) if records else row)
            pieces.append(records)
            size += len(records)
        parcels.append(Parcel(run, rows, b"".join(pieces)))
    return parcels
