"""YAML or JSON text as plain data, and the line that each key is on.

A YAML scalar stays text, and the collector's types convert it, so `no`, `007` and `1.10` mean what they say where
text is wanted. Only a `json` body has no types to go by: there, what is spelt as JSON spells it keeps that type.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

MAX_NESTING = 64
MAX_VALUES = 2_000_000
Path = tuple[str | int, ...]

_NULL = ("", "~", "null", "Null", "NULL")
_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9]\d{0,99})(\.\d+)?([eE][-+]?\d{1,2})?")


class SourceError(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


def parse(text: str) -> tuple[Any, dict[Path, int]]:
    """Raises SourceError."""
    try:
        reader = _Reader(_events(text))
        return reader.document(), reader.lines
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        raise SourceError(line + 1, f"not valid YAML or JSON: {error.problem}; {_advice(error, text, line)}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n")
        raise SourceError(line + 1, "this line holds a control character; remove it") from None


def _events(text: str) -> Iterator[yaml.Event]:
    if text.lstrip().startswith("{"):
        # YAML reads JSON, but for the two escapes that JSON writers use for one character beyond U+FFFF.
        pair = r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w"
        text = re.sub(pair, lambda m: m[0] if len(m[0]) == 2 else json.loads(f'"{m[0]}"'), text, flags=re.I).lstrip(
            "\t"
        )
    return yaml.parse(text, Loader=yaml.CSafeLoader)


def _advice(error: yaml.MarkedYAMLError, text: str, line: int) -> str:
    if "escape" in (error.problem or ""):
        return "put text that holds a backslash in single quotes"
    if "\t" in "".join(text.split("\n")[line : line + 1]):
        return "indent with spaces, not tabs"
    began = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
    return f"check the indentation and brackets{began}, and put a value that holds any of : ? # {{ [ * in quotes"


class _Reader:
    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self.lines: dict[Path, int] = {}
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def document(self) -> Any:
        found = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                value = self._value(event, ())
                if found is not None and value is not None:
                    raise SourceError(_line(event), "a file holds one collector; move this one to a file of its own")
                found = value if found is None else found
        return found

    def _value(self, event: yaml.Event, path: Path) -> Any:
        self.lines.setdefault(path, _line(event))
        if len(path) > MAX_NESTING:
            raise SourceError(_line(event), f"values are nested more than {MAX_NESTING} deep")
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise SourceError(_line(event), 'tags are not read; put a value that begins with "!" in quotes')
        before = self._values
        self._values += 1
        value: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise SourceError(_line(event), 'no such anchor; put a value that begins with "*" in quotes')
            value, size = self._anchors[event.anchor]
            self._values += size
        elif isinstance(event, yaml.ScalarEvent):
            value = _scalar(event, typed="json" in path and path[0] == "start")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*path, index)) for index, item in enumerate(self._members())]
        else:
            value = self._mapping(path)
        if self._values > MAX_VALUES:
            raise SourceError(_line(event), f"the file holds more than {MAX_VALUES:,} values")
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent) and event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _members(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, path: Path) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key in self._members():
            if not isinstance(key, yaml.ScalarEvent):
                raise SourceError(_line(key), 'a key must be text; put a value that begins with "{" in quotes')
            inner = (*path, key.value)
            if key.value in found:
                raise SourceError(
                    _line(key), f'"{key.value}" is given twice, also on line {self.lines[inner]}; keep one'
                )
            self.lines[inner] = _line(key)
            found[key.value] = self._value(next(self._events), inner)
        return {**found.pop("<<"), **found} if isinstance(found.get("<<"), dict) else found


def _scalar(event: yaml.ScalarEvent, typed: bool) -> Any:
    if event.style or event.tag:
        return event.value
    if event.value in _NULL:
        return None
    spelt = event.value.lower() if event.value in ("True", "TRUE", "False", "FALSE") else event.value
    return json.loads(spelt) if typed and _JSON_SCALAR.fullmatch(spelt) else event.value


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
