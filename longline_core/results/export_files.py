"""Every body that a run kept, as a file of its own, and `files.jsonl` to say which is which."""

from pathlib import Path

from longline_core.results.export_table import json_line, json_rows
from longline_core.results.file_names import FileNames
from longline_core.results.sealed import SealedRun

LISTING = "files.jsonl"


def export_files(run: SealedRun, folder: Path) -> int:
    """Returns how many. A body that turns out to be damaged leaves no file."""
    names, made, count = FileNames(), {folder}, 0
    names.reserve(LISTING)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LISTING).open("wb") as listing:
        for row in (row for batch in run.batches("index") for row in json_rows(batch)):
            if row["outcome"] not in ("saved", "unchanged"):
                continue
            row["path"] = names.path(row["url"], row["filename"], row["kind"], row["content_type"] or "")
            target = folder / row["path"]
            if target.parent not in made:
                target.parent.mkdir(parents=True, exist_ok=True)
                made.add(target.parent)
            try:
                with target.open("wb") as file:
                    file.writelines(run.body(row))
            except BaseException:
                target.unlink(missing_ok=True)
                raise
            listing.write(json_line(row))
            count += 1
    return count
