"""YAML or JSON text as plain data, and the line that each key is on.

A YAML scalar stays text, and the collector's types convert it, so `no`, `007` and `1.10` mean what they say where
text is wanted. Only a `json` body has no types to go by: there, what is spelt as JSON spells it keeps that type.
"""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import yaml

MAX_NESTING = 64
MAX_VALUES = 2_000_000
Path = tuple[str | int, ...]

_SIGNS = {
    "^```": "remove the lines that begin with ```",
    r"(^|[{,]\s)\s*/[/*]": 'a comment begins with "#", in a JSON file too',
    "\u00a0": "there is a no-break space on this line or just above; type a plain one",
    r"^ *\t.*\Z": "indent with spaces, not tabs",
}
"""What is often found at a syntax error, and the fix."""
_NO_TAGS = 'tags are not read; put a value that begins with "!" in quotes'
_NULL = ("", "~", "null", "Null", "NULL")
_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9]\d{0,99})(\.\d+)?([eE][-+]?\d{1,2})?")
_SURROGATES = re.compile(r"\\\\|(\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2}))")
_CHARACTERS_A_VALUE = 64
"""Long text counts as several values, or aliases could multiply it without bound."""


class SourceError(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


def parse(text: str) -> tuple[Any, dict[Path, int]]:
    """Raises SourceError."""
    reader = _Reader(text)
    try:
        return reader.document(), reader.lines
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        raise SourceError(line + 1, f"not valid YAML or JSON: {error.problem}; {_advice(error, text, line)}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n")
        raise SourceError(line + 1, "this line holds a control character; remove it") from None
    except UnicodeDecodeError:  # PyYAML lets this out of a tag with percent escapes
        raise SourceError(max(reader.lines.values(), default=1), _NO_TAGS) from None


def _events(text: str) -> Iterator[yaml.Event]:
    if text.lstrip().startswith("{"):
        # YAML reads JSON, but for the two escapes that JSON writers use for one character beyond U+FFFF.
        text = _SURROGATES.sub(lambda found: json.loads(f'"{found[1]}"') if found[1] else found[0], text).lstrip("\t")
    return yaml.parse(text, Loader=yaml.CSafeLoader)


def _advice(error: yaml.MarkedYAMLError, text: str, line: int) -> str:
    if "escape" in (error.problem or ""):
        return "put text that holds a backslash in single quotes"
    nearby = "\n".join(text.split("\n")[max(line - 2, 0) : line + 1])
    if advice := next((advice for sign, advice in _SIGNS.items() if re.search(sign, nearby, re.MULTILINE)), None):
        return advice
    began = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
    return f"check the indentation and brackets{began}, and put a value that holds any of : , # {{ [ * in quotes"


class _Reader:
    def __init__(self, text: str) -> None:
        self.lines: dict[Path, int] = {}
        self._text, self._events = text, _events(text)
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        """Each with its count of values and its height."""
        self._values = self._deepest = 0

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
        deepest_before, self._deepest = self._deepest, 0
        self._reach(len(path), event)
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise SourceError(_line(event), _NO_TAGS)
        before = self._values
        self._values += 1
        value: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise SourceError(_line(event), 'no such anchor; put a value that begins with "*" in quotes')
            value, size, height = self._anchors[event.anchor]
            self._values += size
            self._reach(len(path) + height, event)
        elif isinstance(event, yaml.ScalarEvent):
            value = _scalar(event, typed=path[:1] == ("start",) and _entry_key(path) == "json")
            self._values += len(event.value) // _CHARACTERS_A_VALUE
            if value is None and not event.value:
                self._refuse_lost_value(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*path, index)) for index, item in enumerate(self._members())]
        else:
            value = self._mapping(path)
        if self._values > MAX_VALUES:
            raise SourceError(_line(event), f"the file holds more than {MAX_VALUES:,} values")
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent) and event.anchor:
            self._anchors[event.anchor] = value, self._values - before, self._deepest - len(path)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _reach(self, depth: int, event: yaml.Event) -> None:
        self._deepest = depth
        if depth > MAX_NESTING:
            raise SourceError(_line(event), f"values are nested more than {MAX_NESTING} deep")

    def _refuse_lost_value(self, empty: yaml.Event) -> None:
        """To YAML, `within: #main` is an empty key and a comment."""
        if (mark := empty.end_mark) and mark.line < len(self._rows):
            row = self._rows[mark.line]
            if row[: mark.column].strip() and (lost := re.match(r"\s+(#[^\s#]+)", row[mark.column :])):
                raise SourceError(
                    _line(empty), f'"{lost[1]}" is read as a comment; put the value in quotes, or a space after the "#"'
                )

    @cached_property
    def _rows(self) -> list[str]:
        return self._text.splitlines()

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


def _entry_key(path: Path) -> str | None:
    return next((step for step in path[1:] if isinstance(step, str)), None)


def _scalar(event: yaml.ScalarEvent, typed: bool) -> Any:
    if event.style or event.tag:
        return event.value
    if event.value in _NULL:
        return None
    spelt = event.value.lower() if event.value in ("True", "TRUE", "False", "FALSE") else event.value
    return json.loads(spelt) if typed and _JSON_SCALAR.fullmatch(spelt) else event.value


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
