"""`export`."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from longline import report
from longline.services import services
from longline_core.errors import LonglineError, UsageError
from longline_core.results.export_files import LISTING, export_files
from longline_core.results.export_table import FORMATS
from longline_core.results.sealed import SCHEMAS, SealedRun


def export(options: Namespace) -> int:
    target, is_files = Path(options.to).expanduser(), options.what == "files"
    if is_files and options.to == "-":
        raise UsageError("files go in a folder; give one, as in --to files")
    if not is_files and options.to != "-" and target.suffix.lower() not in FORMATS:
        raise UsageError(f"--to {options.to}: the name must end in one of {', '.join(FORMATS)}, or be -")
    with services(options) as found:
        folder, manifest = found.find(options.run)
    if not manifest.finished_at:
        ways = ", or end it with: ".join(
            report.command(f"{way} {manifest.run}", options.home) for way in ("resume", "stop")
        )
        advice = f"finish it with: {ways}" if manifest.state == "paused" else "wait for its end, or stop it"
        raise LonglineError(f"run {manifest.run} is {manifest.state}, and only a run that has ended exports; {advice}")
    run = SealedRun(folder, manifest)
    if options.to == "-":
        FORMATS[".jsonl"](SCHEMAS[options.what], run.batches(options.what), sys.stdout.buffer)
        return 0
    try:
        print(_files(run, target) if is_files else _table(run, options.what, target), file=sys.stderr)
    except OSError as error:
        raise LonglineError(f"{target} cannot be written: {error.strerror}") from None
    return 0


def _files(run: SealedRun, folder: Path) -> str:
    listing = folder / LISTING
    if listing.exists() and listing.stat().st_size:
        with listing.open("rb") as lines:
            if run.manifest.run.encode() not in lines.readline():
                raise UsageError(
                    f"{folder} holds the files of another run, which would be overwritten; give a new folder"
                )
    return f"Wrote {export_files(run, folder):,} files to {folder}; {listing} lists them."


def _table(run: SealedRun, table: str, target: Path) -> str:
    """An export that fails leaves what was there before."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".longline-{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            FORMATS[target.suffix.lower()](SCHEMAS[table], run.batches(table), file)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return f"Wrote {target}."
