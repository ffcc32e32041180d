"""Takes the records of superseded rows out of a writer's part, so that the archive holds each response once."""

import pyarrow as pa

from longline_core.results import warc
from longline_core.results.folder import RunFolder


def without(table: pa.Table, keep: list[bool], folder: RunFolder) -> pa.Table:
    """The rows of one work file that are kept. Where their part held others too, they point into a thinned copy,
    whose name and bytes follow from the part's, and the part itself is left unlisted."""
    if all(keep):
        return table
    places = list(zip(*(table[name].to_pylist() for name in ("warc", "offset", "length")), strict=True))
    wanted = {place for place, kept in zip(places, keep, strict=True) if kept and place[0]}
    unwanted = {place for place in places if place[0]} - wanted
    table = table.filter(keep)
    for path in sorted({place[0] for place in wanted} & {place[0] for place in unwanted}):
        records = sorted((at, size, (path, at, size) in wanted) for name, at, size in wanted | unwanted if name == path)
        pieces, offsets = _cut(memoryview(folder.get(path)), records)
        part = folder.put(path.replace(".warc.gz", "-thinned.warc.gz"), map(bytes, pieces))
        rows = table.select(["warc", "offset", "part_size", "part_sha256"]).to_pylist()
        for row in rows:
            if row["warc"] == path:
                row.update(warc=part.path, offset=offsets[row["offset"]], part_size=part.size, part_sha256=part.sha256)
        for name in rows[0]:
            column = pa.array([row[name] for row in rows], table[name].type)
            table = table.set_column(table.schema.get_field_index(name), name, column)
    return table


def _cut(part: memoryview, records: list[tuple[int, int, bool]]) -> tuple[list[memoryview], dict[int, int]]:
    """What stays of the part, and each response's new offset by its old one. A request lies just before it."""
    end = size = warc.first_length(bytes(part[: records[0][0]]))
    pieces, offsets = [part[:end]], {}
    for offset, length, kept in records:
        start, end = end, offset + length
        if kept:
            pieces.append(part[start:end])
            size += end - start
            offsets[offset] = size - length
    return pieces, offsets
