"""The lines of the report."""

from collections.abc import Collection, Sequence
from typing import NamedTuple


class Finding(NamedTuple):
    name: str
    value: str
    holds: bool | None = None
    """None for a figure that is only shown."""


def none_of(name: str, offenders: Collection[object]) -> Finding:
    examples = ", ".join(sorted(map(str, offenders))[:3])
    return Finding(name, f"{len(offenders):,}" + (f", such as {examples}" if offenders else ""), not offenders)


def table(findings: Sequence[Finding]) -> str:
    width, marks = max(len(finding.name) for finding in findings), {True: "ok", False: "BREACH", None: ""}
    return "\n".join(f"{marks[holds]:6}  {name:{width}}  {value}" for name, value, holds in findings)
