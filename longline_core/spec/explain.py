"""A validation error, in words that say how to mend it."""

import difflib
from collections.abc import Iterator
from typing import Any, get_args

from pydantic_core import ErrorDetails

from longline_core.spec.fields import Section
from longline_core.spec.model import Collector
from longline_core.spec.source import Path

_NOT_BUILT = {
    "Collector": "miss extract login incremental expect schedule timezone notify browser",
    "Param": "values table dates letters",
    "Numbers": "until_misses",
    "Follow": "next",
    "Http": "session",
    "Selector": "xpath chain",
}
_WANTED = {
    "int": "a whole number, in digits alone",
    "float": "a number, such as 2 or 0.5",
    "finite": "a number, such as 2 or 0.5",
    "bool": "true or false",
    "string": "text that is not empty",
    "byte": 'a size, such as 1000000 or "50 MB"',
    "dict": "names with values, such as {name: value}",
}
_EXAMPLES = {"numbers": "{from: 1, to: 100}", "to": "100"}
_BOUNDS = {"gt": "more than", "ge": "at least", "le": "at most"}


def explain(error: ErrorDetails) -> str:
    path: Path = tuple(step for step in error["loc"] if step != "[key]")
    kind, context = error["type"], error.get("ctx", {})
    if kind == "extra_forbidden":
        return _unknown(path)
    if kind == "missing":
        example = _EXAMPLES.get(str(path[-1]), "https://example.org/")
        return f'"{_dotted(path)}" is missing; add it, as in "{path[-1]}: {example}"'
    if kind == "value_error":
        problem = str(context["error"])
    elif kind == "too_short":
        problem = "give at least one"
    elif bound := next((name for name in _BOUNDS if name in context), None):
        problem = f"must be {_BOUNDS[bound]} {context[bound]:,.0f}, not {error['input']}"
    elif kind == "model_type" and not path:
        problem = 'must be keys with values, as in "start: URL"; list several URLs under start, each after "- "'
    elif kind == "model_type":
        keys = ", ".join(_section(path).key_names())
        problem = f"must be keys with values, each with a space after its colon; the keys are {keys}"
    elif wanted := _WANTED.get(kind.partition("_")[0]):
        given = f', not "{error["input"]}"' if isinstance(error["input"], str) and kind != "dict_type" else ""
        problem = f"must be {wanted}{given}"
    else:
        problem = error["msg"]
    return f"{_dotted(path) or 'a collector'}: {problem}"


def _unknown(path: Path) -> str:
    section, key = _section(path[:-1]), str(path[-1])
    if key in _NOT_BUILT.get(section.__name__, "").split():
        return f'"{_dotted(path)}" is not available in this version; remove it'
    said = f'unknown key "{key}"' + (f" in {_dotted(path[:-1])}" if path[:-1] else "")
    if key.startswith(("//", "/*")):
        return 'a comment begins with "#", in a JSON file too'
    if key.isdigit():
        return f"{said}; inside {{ }} a comma ends a value, so write numbers as 0.5 or 10000"
    if key != key.strip():
        return f"{said}; it has a special space beside it, as pasted text often does; retype the line"
    if close := difflib.get_close_matches(key.lower(), section.key_names(), n=1, cutoff=0.7):
        return f'{said}; did you mean "{close[0]}"?'
    if key in Collector.key_names():
        return f"{said}; it belongs at the top level, not indented"
    if homes := [name for name in Collector.key_names() if key in _section((name,)).key_names()]:
        return f"{said}; it belongs under {' or '.join(homes)}"
    return f"{said}; the keys are {', '.join(section.key_names())}"


def _section(path: Path) -> type[Section]:
    section: type[Section] = Collector
    for step in path:
        if field := section.model_fields.get(str(step)):
            section = next(_sections_in(field.annotation), section)
    return section


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for inner in get_args(annotation):
        yield from _sections_in(inner)


def _dotted(path: Path) -> str:
    return ".".join(step for step in path if isinstance(step, str))
