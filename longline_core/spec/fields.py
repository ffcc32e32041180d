"""The kinds of value in a collector. Each check raises ValueError with the fix."""

import json
import re
import unicodedata
from contextlib import suppress
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    JsonValue,
    WithJsonSchema,
    model_validator,
)

from longline_core import urls

T = TypeVar("T")
NAME = re.compile(r"[^\W_][\w.-]{0,63}")
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
# A fraction needs a unit, and must not look like thousands, as "1.500 MB" does.
_SIZE = re.compile(r"\d{1,20}(\.0)?\s*[a-z]*|(?![1-9]\d*\.\d{3})\d{0,20}\.\d+\s*[a-z]{2,}")
_OWN_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "accept-encoding", "upgrade"}
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, serialize_by_alias=True
    )

    @model_validator(mode="before")
    @classmethod
    def _leave_empty_keys_at_their_default(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        keys = cls.key_names()
        return {key: item for key, item in value.items() if item is not None or key not in keys}

    @classmethod
    def key_names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


def _as_list(value: Any) -> Any:
    return [item for item in (value if isinstance(value, list | tuple) else [value]) if item is not None]


class _OrOne:
    """Tells editors that a list's only member may stand for it."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        listed = handler(schema)
        return {"anyOf": [listed, listed["items"], {"type": "null"}]}


def _name(text: str) -> str:
    text = unicodedata.normalize("NFC", text.strip())
    if not NAME.fullmatch(text) or text.endswith(".") or text.lower() == "tasks":
        raise ValueError(
            'use up to 64 letters, digits, ".", "-" and "_", beginning with a letter or digit; "tasks" is reserved'
        )
    return text


def _whole(value: Any) -> Any:
    # pydantic would read "10.000" as ten.
    if isinstance(value, str) and re.search(r"\.\d{3}", value):
        raise ValueError(f'must be a whole number, in digits alone, not "{value}"')
    return value


def _size(value: Any) -> Any:
    # pydantic would read as far as it can, and take "1,5 GB" for one byte.
    if isinstance(value, str) and not _SIZE.fullmatch(value.strip().lower()):
        raise ValueError(f'must be a size, such as 1000000, "50 MB" or "1.5 GiB", not "{value}"')
    return value


def _rate(rate: float) -> float:
    if 0 < rate < 0.001:
        raise ValueError("the lowest rate is 0.001, one request in 1,000 seconds; 0 is no limit")
    return rate


def _words(text: str) -> str:
    if not text.strip():
        raise ValueError("must be text that is not empty")
    return text


def _regex(text: str) -> str:
    if "\b" in text:
        raise ValueError('in double quotes "\\b" is a backspace; use single quotes, or in JSON write "\\\\b"')
    try:
        re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f'"{text}" is not a regular expression ({error}); ".*" stands for any text') from None
    return text


def _url_regex(text: str) -> str:
    if text.startswith(("\u2018", "\u201c")):
        raise ValueError(f"{text} is in curly quotes, which would be searched for; use straight ones")
    if ", " in text:
        raise ValueError(f'"{text}" is one expression; write a list as [a, b], or ",[ ]" for a comma and space')
    return _regex(text)


def _css(text: str) -> str:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("<p>").css(text)
    except SelectolaxError:
        raise ValueError(f'"{text}" is not a CSS selector; write one such as "main a.next"') from None
    return text


def _json_path(text: str) -> str:
    import jsonpath_rfc9535

    try:
        jsonpath_rfc9535.compile(text)
    except (jsonpath_rfc9535.JSONPathError, RecursionError, OverflowError) as error:
        raise ValueError(f'"{text}" is not a JSONPath ({error}); write one such as "$.items[*].url"') from None
    return text


def _literal(text: str) -> str:
    if re.search(r"\{\{\s*[\w(]", text):
        raise ValueError("in this version only a start URL may be a template; write the value out")
    return text


def _literal_json(value: JsonValue) -> JsonValue:
    _literal(json.dumps(value))
    return value


def _token(text: str) -> str:
    if not _TOKEN.fullmatch(text):
        raise ValueError(f'"{text}" may hold only letters, digits and marks such as "-" and "_"')
    return text


def _header_name(text: str) -> str:
    if text.lower() in _OWN_HEADERS:
        raise ValueError(f"longline sets the {text} header itself; remove it")
    return _token(text)


def _header_value(text: str) -> str:
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", text.strip()):
        raise ValueError("the value must be one line, with no control characters")
    return _literal(text.strip())


def _cookie_value(text: str) -> str:
    if ";" in text:
        raise ValueError('a cookie cannot hold ";"; give each cookie a key of its own')
    return _header_value(text)


def _proxy(text: str) -> str:
    # The message leaves the value out: it may hold a password.
    with suppress(ValueError):
        parts = urlsplit(text.strip())
        is_whole = re.fullmatch(r"[^\s/?#]+:\d{1,5}/?", text.strip().partition("://")[2])
        if is_whole and parts.scheme in _PROXY_SCHEMES and proxy_host(text.strip()):
            return f"{parts.scheme}://{parts.netloc}"
    raise ValueError(
        f"write a proxy as scheme://[user:password@]host:port, with {', '.join(_PROXY_SCHEMES)}; "
        "percent-encode any marks in the password"
    )


def proxy_host(proxy: str) -> str:
    return urls.typed_host(urlsplit(proxy).netloc.rpartition("@")[2])


def _file_type(text: str) -> str:
    text = text.strip().lower().removeprefix("*").removeprefix(".")
    if not re.fullmatch(r"[\w.+-]+(/([\w.+-]+|\*))?", text):
        raise ValueError(f'"{text}" is not a suffix or a content type; write a list such as [pdf, text/csv, image/*]')
    return text


Many = Annotated[list[T], BeforeValidator(_as_list), _OrOne()]
"""A list, or its only member."""
Name = Annotated[str, AfterValidator(_name)]
Host = Annotated[str, AfterValidator(urls.typed_host)]
Regex = Annotated[str, AfterValidator(_regex)]
UrlRegex = Annotated[str, AfterValidator(_url_regex)]
Css = Annotated[str, Field(min_length=1), AfterValidator(_css)]
JsonPath = Annotated[str, AfterValidator(_json_path)]
Text = Annotated[str, AfterValidator(_literal)]
Method = Annotated[str, AfterValidator(_token), AfterValidator(str.upper)]
HeaderValue = Annotated[str, AfterValidator(_header_value)]
Headers = dict[Annotated[str, AfterValidator(_header_name)], HeaderValue]
Cookies = dict[Annotated[str, AfterValidator(_token)], Annotated[str, AfterValidator(_cookie_value)]]
Proxy = Annotated[Text, AfterValidator(_proxy)]
FileType = Annotated[str, AfterValidator(_file_type)]
Words = Annotated[str, AfterValidator(_words)]
Json = Annotated[JsonValue, AfterValidator(_literal_json)]
WHOLE = BeforeValidator(_whole)
Status = Annotated[int, Field(ge=100, le=999)]
Rate = Annotated[float, Field(ge=0, le=1_000_000), AfterValidator(_rate)]
Size = Annotated[
    ByteSize,
    Field(gt=0, le=2**50),
    BeforeValidator(_size),
    WithJsonSchema({"type": ["integer", "string"], "minimum": 1}),
]
