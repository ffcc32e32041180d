"""What a manifest says of a run's rows, added up as they pass."""

import pyarrow as pa
import pyarrow.compute as pc

from longline_core.records import OUTCOMES, ROBOTS_REASON, Part
from longline_core.results.manifest import Cause

CAUSES_SHOWN = 10
"""For each outcome."""
_CAUSES_KEPT = 10_000


class Tally:
    def __init__(self) -> None:
        self.counts: dict[str, int] = dict.fromkeys(OUTCOMES, 0)
        self.rows = self.bytes = self.attempts = 0
        self.warcs: set[Part] = set()
        self._causes: dict[tuple[str, str], Cause] = {}

    def add(self, table: pa.Table) -> pa.Table:
        """Returns the table."""
        self.rows += len(table)
        self.attempts += pc.sum(table["attempts"]).as_py() or 0
        self.bytes += pc.sum(table["size"].filter(pc.equal(table["outcome"], "saved"))).as_py() or 0
        for counted in pc.value_counts(table["outcome"]).to_pylist():
            self.counts[counted["values"]] += counted["counts"]
        firsts = pc.index_in(pc.unique(table["warc"].drop_null()), table["warc"].combine_chunks())
        for part in table.select(["warc", "part_size", "part_sha256"]).take(firsts).to_pylist():
            self.warcs.add(Part(*part.values()))
        explained = table.select(["outcome", "reason", "url"]).filter(pc.is_valid(table["reason"]))
        for outcome, reason, url in zip(*(column.to_pylist() for column in explained.columns), strict=True):
            if (outcome, reason) in self._causes:
                self._causes[outcome, reason].count += 1
            elif len(self._causes) < _CAUSES_KEPT or reason == ROBOTS_REASON:
                self._causes[outcome, reason] = Cause(outcome, reason, 1, url)
        return table

    def causes(self) -> list[Cause]:
        """The worst outcome first. robots.txt is never left out: the exit status depends on its count."""
        ranked = sorted(self._causes.values(), key=lambda cause: (cause.reason != ROBOTS_REASON, -cause.count))
        return [
            cause
            for outcome in reversed(OUTCOMES)
            for cause in [cause for cause in ranked if cause.outcome == outcome][:CAUSES_SHOWN]
        ]
