"""From what a user typed, a file or a URL, to a collector. Every fault is a UsageError."""

import json
import os
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from longline_core import urls
from longline_core.errors import UsageError
from longline_core.records import printable
from longline_core.spec import source
from longline_core.spec.explain import explain
from longline_core.spec.model import Collector

MAX_SIZE = 64 * 1024**2
_MOST_ERRORS = 10
_FILE_SUFFIXES = ("yaml", "yml", "json", "txt")


def load(target: str) -> Collector:
    """The collector in a file, or the one that takes the whole site at a URL."""
    if "://" in target or (_looks_like_a_site(target) and not os.path.isfile(target)):  # noqa: PTH113 - Path raises on a long name
        try:
            url = urls.typed_url(target)
        except ValueError as error:
            raise UsageError(printable(str(error))) from None
        return Collector.model_validate({"name": _name_from(urls.host(url)), "start": url})
    try:
        data, lines = source.parse(_read(Path(target)))
    except source.SourceError as error:
        raise UsageError(f"{target}:{error.line}: {printable(str(error))}") from None
    data = {} if data is None else data
    if isinstance(data, dict):
        data.pop("$schema", None)
        data["name"] = data.get("name") or _name_from(Path(target).stem)

    def place(path: source.Path) -> str:
        known = (lines[path[:length]] for length in range(len(path), -1, -1) if path[:length] in lines)
        return f"{target}:{next(known, 1)}"

    return _validate(data, place)


def override(collector: Collector, options: Mapping[str, tuple[str, str, str]]) -> Collector:
    """The collector with command-line options applied. Each option maps to a section, a key and its value."""
    if not options:
        return collector
    data = collector.as_data()
    for section, key, value in options.values():
        data[section] = {**(data[section] or {}), key: value}
    return _validate(
        data, lambda path: next(flag for flag, option in options.items() if option[: len(path)] == path[:2])
    )


def pin_params(collector: Collector, assignments: Sequence[str]) -> Collector:
    """The collector with each `NAME=VALUE` as that parameter's one value."""
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        if name not in collector.params:
            known = f"the parameters are {', '.join(collector.params)}" if collector.params else "there are none"
            raise UsageError(printable(f'--param: "{name}" is not a parameter of {collector.name}; {known}'))
        if not re.fullmatch(r"-?[0-9]{1,18}", value):
            raise UsageError(printable(f'--param {name}: must be a whole number, as in {name}=1, not "{value}"'))
        data = collector.as_data()
        data["params"][name] = {"numbers": {"from": value, "to": value}}
        collector = _validate(data, lambda _: "--param")
    return collector


def _validate(data: Any, place: Callable[[source.Path], str]) -> Collector:
    try:
        return Collector.model_validate(data)
    except ValidationError as error:
        # A misspelt key comes first: it is often why another one is missing.
        faults = sorted(error.errors(include_url=False), key=lambda fault: fault["type"] != "extra_forbidden")
        said = [printable(f"{place(fault['loc'])}: {explain(fault)}") for fault in faults[:_MOST_ERRORS]]
        more = [f"and {len(faults) - _MOST_ERRORS:,} more"] if len(faults) > _MOST_ERRORS else []
        raise UsageError("\n".join(said + more)) from None


def _read(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            raw = stream.read(MAX_SIZE + 1)
    except OSError as error:
        raise UsageError(
            f"{file}: {error.strerror}; give a collector file, or a URL that begins with https://"
        ) from None
    if len(raw) > MAX_SIZE:
        raise UsageError(f"{file}: a collector file may have up to {MAX_SIZE // 1024**2} MiB")
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw[: error.start].count(b"\n") + 1
        raise source.SourceError(line, "this line is not UTF-8; save the file with the UTF-8 encoding") from None


def _looks_like_a_site(text: str) -> bool:
    return bool(re.match(r"[\w-]+([.:][\w-]+)+(/|$)", text)) and urls.suffix(text) not in _FILE_SUFFIXES


def _name_from(text: str) -> str:
    name = re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFC", text))[:64].strip("._-")
    return f"{name}-collector".lstrip("-") if name.lower() in ("", "tasks") else name
