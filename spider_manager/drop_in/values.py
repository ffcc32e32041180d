"""Python values as JSON, without pickle.

A string, number, list or plain dict stands for itself; anything else is `{"$": [tag, ...]}`. Reading makes only the
types listed here, and classes that are declared as records: Items, dataclasses and the like.
"""

import dataclasses
import sys
from base64 import b64decode, b64encode
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import BaseModel
from scrapy import Item
from scrapy.http import Headers
from scrapy.link import Link

from spider_manager.drop_in.errors import CannotTravel

_PLAIN = (str, int, float, bool, type(None))
_TEXTS: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "bytes": (bytes, lambda value: b64encode(value).decode(), b64decode),
    "bytearray": (bytearray, lambda value: b64encode(value).decode(), lambda text: bytearray(b64decode(text))),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "decimal": (Decimal, str, Decimal),
    "fraction": (Fraction, str, Fraction),
    "uuid": (UUID, str, UUID),
    "path": (type(Path()), str, Path),
}
_TEXT_TAGS = {kind: tag for tag, (kind, _, _) in _TEXTS.items()}
_COLLECTIONS: dict[str, type] = {kind.__name__: kind for kind in (tuple, set, frozenset)}
_MAPPINGS: dict[str, type] = {kind.__name__: kind for kind in (dict, OrderedDict, Counter, Headers)}
_FACTORIES: dict[str, type] = {kind.__name__: kind for kind in (list, set, dict, int, float, str)}


def flatten(value: Any, where: str) -> Any:
    """`where` names the value in an error."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is list:
        return _each(value, where)
    if kind is dict and "$" not in value and all(type(key) is str for key in value):
        return {key: flatten(inner, f"{where}[{key!r}]") for key, inner in value.items()}
    if isinstance(value, str) and not isinstance(value, Enum):  # such as the strings that lxml finds
        return str.__str__(value)
    return {"$": _tagged(value, where)}


def _each(values: Iterable[Any], where: str) -> list[Any]:
    return [flatten(inner, f"{where}[{position}]") for position, inner in enumerate(values)]


def _pairs(mapping: Any, where: str) -> list[Any]:
    return [[flatten(key, f"a key of {where}"), flatten(inner, f"{where}[{key!r}]")] for key, inner in mapping.items()]


def _tagged(value: Any, where: str) -> list[Any]:
    kind = type(value)
    if tag := _TEXT_TAGS.get(kind):
        return [tag, _TEXTS[tag][1](value)]
    if kind in _COLLECTIONS.values():
        return [kind.__name__, _each(value, where)]
    if kind in _MAPPINGS.values():
        return [kind.__name__, _pairs(value, where)]
    if kind is defaultdict and value.default_factory in _FACTORIES.values():
        return ["defaultdict", value.default_factory.__name__, _pairs(value, where)]
    if kind is deque:
        return ["deque", _each(value, where), value.maxlen]
    if kind is datetime:
        return ["datetime", value.isoformat(), value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None]
    if kind is timedelta:
        return ["timedelta", value.days, value.seconds, value.microseconds]
    if isinstance(value, Enum):
        return ["enum", class_name(kind, where), flatten(value.value, where)]
    if _is_record(kind):
        return ["record", class_name(kind, where), _pairs(_fields(value), where)]
    raise CannotTravel(f"{where} is a {kind.__module__}.{kind.__qualname__}; pass plain data, an Item or a dataclass")


def _is_record(kind: type) -> bool:
    return (
        issubclass(kind, Item | BaseModel | Link)
        or dataclasses.is_dataclass(kind)
        or hasattr(kind, "__attrs_attrs__")
        or (issubclass(kind, tuple) and hasattr(kind, "_fields"))
    )


def _fields(record: Any) -> dict[str, Any]:
    if isinstance(record, Item | BaseModel):
        return dict(record)
    if isinstance(record, tuple):
        return dict(record._asdict())  # type: ignore[attr-defined]
    slots = (name for base in type(record).__mro__ for name in vars(base).get("__slots__", ()))
    in_slots = {name: getattr(record, name) for name in slots if not name.startswith("__") and hasattr(record, name)}
    return in_slots | dict(getattr(record, "__dict__", {}))


def _record(kind: Any, fields: dict[str, Any]) -> Any:
    """A record's `__init__` has had its say once, and is not run on its own results."""
    if issubclass(kind, Item):
        return kind(fields)
    if issubclass(kind, BaseModel):
        return kind.model_construct(**fields)
    if issubclass(kind, tuple):
        return kind(**fields)
    record = object.__new__(kind)
    for name, value in fields.items():
        object.__setattr__(record, name, value)
    return record


def restore(flat: Any) -> Any:
    if type(flat) is list:
        return [restore(inner) for inner in flat]
    if type(flat) is not dict:
        return flat
    if "$" not in flat:
        return {key: restore(inner) for key, inner in flat.items()}
    match flat["$"]:
        case [tag, text] if tag in _TEXTS:
            return _TEXTS[tag][2](text)
        case [tag, values] if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](restore(values))
        case [tag, pairs] if tag in _MAPPINGS:
            return _MAPPINGS[tag](dict(restore(pairs)))
        case ["defaultdict", factory, pairs]:
            return defaultdict(_FACTORIES[factory], restore(pairs))
        case ["deque", values, most]:
            return deque(restore(values), most)
        case ["datetime", text, zone]:
            return datetime.fromisoformat(text).astimezone(ZoneInfo(zone)) if zone else datetime.fromisoformat(text)
        case ["timedelta", days, seconds, microseconds]:
            return timedelta(days, seconds, microseconds)
        case ["enum", name, value]:
            return find_class(name, lambda kind: issubclass(kind, Enum))(restore(value))
        case ["record", name, pairs]:
            return _record(find_class(name, _is_record), dict(restore(pairs)))
    raise CannotTravel(f"unknown tag {flat['$'][0]!r}")


def class_name(kind: type, where: str) -> str:
    name = f"{kind.__module__}:{kind.__qualname__}"
    try:
        find_class(name, lambda found: found is kind)
    except CannotTravel:
        raise CannotTravel(f"{where} is a {name}; define that class at the top of a module, by that name") from None
    return name


def find_class(name: str, fits: Callable[[type], bool]) -> Any:
    """A name from Redis can import a module only from a package that this process has loaded, and never a program."""
    module, _, path = name.partition(":")
    try:
        if module not in sys.modules and module.partition(".")[0] in sys.modules and "__main__" not in module:
            import_module(module)
        found: Any = reduce(getattr, path.split("."), sys.modules[module])
    except (ImportError, KeyError, AttributeError):
        raise CannotTravel(f"there is no class {name} in this process; import it in the spider's module") from None
    if not (isinstance(found, type) and fits(found)):
        raise CannotTravel(f"{name} is not a class that may travel")
    return found
