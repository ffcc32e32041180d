"""Runs in words."""

import shlex
from collections.abc import Sequence
from datetime import datetime

from longline_core.health import Heartbeat
from longline_core.records import OUTCOMES, printable
from longline_core.results.manifest import Manifest

_OTHER_HOSTS = 5


def size(count: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.0f} {unit}" if unit == "B" or count >= 10 else f"{count:.1f} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def duration(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60:,} h {minutes % 60} min"


def command(words: str, home: str | None) -> str:
    """What to type, with the `--home` that the user gave."""
    return f"longline {words}" + (f" --home {shlex.quote(home)}" if home else "")


def _counts(manifest: Manifest) -> str:
    counts = {name: manifest.counts[name] for name in (*OUTCOMES, "unfetched")}
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count or name == "saved")


def account(manifest: Manifest, location: str, home: str | None) -> str:
    """How a run went, and what to type next."""
    state = f"is {manifest.state}" + (f": {manifest.cause}" if manifest.cause else "")
    if manifest.finished_at:
        took = datetime.fromisoformat(manifest.finished_at) - datetime.fromisoformat(manifest.started_at)
        limit = f", at its limit of {manifest.limit}" if manifest.limit else ""
        state = f"{manifest.state} after {duration(took.total_seconds())}{limit}"
    lines = [f"Run {manifest.run} of {manifest.collector} {state}.", f"{_counts(manifest)}; {size(manifest.bytes)}."]
    if manifest.causes:
        lines += ["", "Not saved:"]
        for cause in manifest.causes:
            lines += [f"{cause.count:7,} {cause.outcome}: {cause.reason}", f"        such as {cause.example[:200]}"]
    if manifest.alerts:
        lines += ["", "Alerts:", *(f"  {alert}" for alert in manifest.alerts)]
    if manifest.other_hosts:
        lines += ["", "Linked to, but not collected (to collect one, add it to files.hosts or follow.hosts):"]
        lines += [f"{count:7,} {host}" for host, count in list(manifest.other_hosts.items())[:_OTHER_HOSTS]]
    if manifest.finished_at:
        lines += ["", f"Results: {location}"]
        following = [f"export {manifest.run} files --to {shlex.quote(manifest.collector)}-files"] * bool(
            manifest.counts["saved"]
        )
        following.append(f"export {manifest.run} index --to index.csv")
    else:
        lines.append("")
        following = [f"resume {manifest.run}" if manifest.state == "paused" else f"logs {manifest.run} -f"]
    lines += [f"{'Next:' if not at else '':8} {command(words, home)}" for at, words in enumerate(following)]
    return "\n".join(map(printable, lines))


def table(manifests: Sequence[Manifest]) -> str:
    rows = [("RUN", "COLLECTOR", "STATE", "SIZE", "REQUESTS")]
    rows += [(run.run, run.collector, run.state, size(run.bytes), _counts(run)) for run in manifests]
    return _columns(rows)


def workers(known: Sequence[Heartbeat]) -> str:
    rows = [("WORKER", "VERSION", "HEALTH", "SEEN", "PAGES/S", "CPU", "MEMORY", "LAG", "LEASES", "WORKING ON")]
    for one in known:
        doing = one.problem or (", ".join(one.runs) if len(one.runs) < 3 else f"{len(one.runs)} runs")
        load = (f"{one.rate:,.1f}", f"{one.cpu:.0%}", size(one.memory), duration(one.lag), f"{one.leases:,}")
        rows.append((one.name, one.version, one.health, f"{duration(max(one.age, 0))} ago", *load, printable(doing)))
    return _columns(rows)


def _columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
