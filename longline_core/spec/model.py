"""The collector, as typed and checked values. Attribute docstrings become the descriptions in the JSON Schema."""

import json
from typing import Annotated, Any, Self
from urllib.parse import urlencode

from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, ValidationInfo, model_validator
from pydantic.json_schema import GenerateJsonSchema

from longline_core import urls
from longline_core.spec import fields
from longline_core.spec.fields import Many, Section
from longline_core.spec.params import MOST_STARTS, Params, UrlSpace, url_or_template
from longline_core.templates import is_template

MASK = "***"
MAX_FILE_SIZE = 2 * 1024**3


class Start(Section):
    """A request that a run begins with."""

    url: Annotated[str, AfterValidator(url_or_template)]
    """It may be a template over `params`."""
    method: fields.Method | None = None
    """GET, or POST where there is a form, JSON or a body."""
    headers: fields.Headers = Field(default_factory=dict)
    form: dict[str, Many[fields.Text]] | None = None
    """Fields to send URL-encoded: in the body, or in the query of a GET."""
    json_: fields.Json = Field(None, alias="json")
    """A value to send as JSON."""
    body: fields.Text | None = None
    """Text to send as it is."""

    @model_validator(mode="after")
    def _has_one_body(self) -> Self:
        if sum(part is not None for part in (self.form, self.json_, self.body)) > 1:
            raise ValueError("give only one of form, json and body")
        if self.method == "HEAD" or self.method == "CONNECT":
            raise ValueError(f"{self.method} brings nothing to collect; use GET")
        return self

    def space(self, params: Params) -> UrlSpace | None:
        """None if its URL is no template."""
        return UrlSpace(self.url, params) if is_template(self.url) else None

    def origins(self, params: Params) -> set[str]:
        return space.origins() if (space := self.space(params)) else {urls.origin(self.url)}

    def as_sent(self, url: str) -> tuple[str, str, bytes]:
        """Method, URL and body, for one of its URLs."""
        if self.form is not None:
            encoded = urlencode([(name, value) for name, values in self.form.items() for value in values or [""]])
            if self.method == "GET":
                return "GET", f"{url}{'&' if '?' in url else '?'}{encoded}", b""
            return self.method or "POST", url, encoded.encode()
        if self.json_ is not None:
            return self.method or "POST", url, json.dumps(self.json_, separators=(",", ":")).encode()
        return self.method or ("GET" if self.body is None else "POST"), url, (self.body or "").encode()

    @property
    def content_type(self) -> str:
        if self.form is not None:
            return "application/x-www-form-urlencoded"
        return "application/json" if self.json_ is not None else "text/plain; charset=utf-8"


class _OneOf(Section):
    @model_validator(mode="after")
    def _has_one_key(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError(f"give exactly one of {', '.join(self.key_names())}; use several list entries for more")
        return self


class Selector(_OneOf):
    """Finds values in a response."""

    css: fields.Css | None = None
    """Elements; each gives its href."""
    regex: fields.Regex | None = None
    """Searched in the source; gives group 1."""
    json_: fields.JsonPath | None = Field(None, alias="json")
    """A JSONPath."""


class Marker(_OneOf):
    """Something that marks a response."""

    status: Many[fields.Status] | None = None
    text: fields.Words | None = None
    """Words in the response, whatever their case, entities and spacing."""
    css: fields.Css | None = None
    json_: fields.JsonPath | None = Field(None, alias="json")
    no_text: fields.Words | None = None
    no_css: fields.Css | None = None
    no_json: fields.JsonPath | None = None
    not_type: Many[fields.FileType] | None = None
    """The response has none of these content types."""


def _shorthand(key: str, model: type[Section]) -> BeforeValidator:
    """Text alone stands for `{key: text}`."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str) else value, json_schema_input_type=str | model
    )


class Follow(Section):
    """Which links lead to more requests."""

    depth: Annotated[int, Field(ge=0, le=1_000_000), fields.WHOLE] | None = None
    """The most links between a start request and a page."""
    allow: Many[fields.UrlRegex] = []
    """If given, a URL must contain a match for one of these."""
    deny: Many[fields.UrlRegex] = []
    """A URL that contains a match for one of these is left."""
    within: fields.Css | None = None
    """The part of each page whose links count."""
    hosts: Many[fields.Host] = []
    """Hosts to follow beside the start hosts."""
    sitemaps: bool = False
    """Also read the sitemaps that robots.txt names."""
    patterns: Many[Annotated[Selector, _shorthand("css", Selector)]] = []
    """Selectors that find more URLs."""
    assets: bool = False
    """Images, styles and scripts are links too."""


class Files(Section):
    """Which linked files to keep. A file is whatever is not HTML."""

    types: Many[fields.FileType] = []
    """Suffixes or content types. Links with such a suffix are fetched whatever `follow` says."""
    allow: Many[fields.UrlRegex] = []
    deny: Many[fields.UrlRegex] = []
    hosts: Many[fields.Host] = []
    """Hosts to take files from, beside the start hosts."""
    max_size: fields.Size = ByteSize(MAX_FILE_SIZE)
    """The largest file, in bytes or as "50 MB"."""


class Polite(Section):
    """The load on each host, from all workers and runs together."""

    rate: fields.Rate = 2
    """Requests a second; 0 is no limit."""
    concurrency: Annotated[int, Field(ge=1, le=1000), fields.WHOLE] = 4
    robots: bool = True
    """Obey robots.txt."""
    adaptive: bool = True
    """Slow down for a host that errs or lags."""


class Retry(Section):
    """What is tried again, beside network errors and bodies cut short."""

    times: Annotated[int, Field(ge=0, le=100), fields.WHOLE] = 3
    """Tries after the first."""
    backoff: Annotated[float, Field(ge=0, le=3600)] = 1
    """The first wait in seconds. It doubles with each try."""
    statuses: Many[fields.Status] = [408, 429, 500, 502, 503, 504]


class Http(Section):
    """What each request carries, and by which route."""

    timeout: Annotated[float, Field(gt=0, le=3600)] = 30
    """The longest silence, in seconds."""
    headers: fields.Headers = {}
    """Sent to the start hosts only."""
    cookies: fields.Cookies = {}
    """Sent to the start hosts only."""
    user_agents: Many[fields.HeaderValue] = []
    """Used in turn."""
    proxies: Many[fields.Proxy] = []
    """Used in turn."""
    verify_tls: bool = True


class Limits(Section):
    """A run that reaches one of these finishes."""

    pages: Annotated[int, Field(ge=1, le=2**50), fields.WHOLE] | None = None
    """Requests."""
    bytes: fields.Size | None = None
    """The size of all saved bodies."""
    minutes: Annotated[float, Field(gt=0)] | None = None
    """Running time, pauses aside."""


def _switch(model: type[Section]) -> BeforeValidator:
    """`false` turns a section off, which is None; `true` is its defaults."""

    def read(value: Any) -> Any:
        word = str(value).lower() if isinstance(value, bool | str) else ""
        return None if word in ("false", "no", "off") else {} if word in ("true", "yes", "on") else value

    return BeforeValidator(read, json_schema_input_type=bool | model)


def _fits_params(entry: Start, info: ValidationInfo) -> Start:
    """Wrong parameters are left out of `info.data`, and have an error of their own."""
    if "params" in info.data and (space := entry.space(info.data["params"])):
        space.check()
    return entry


class Collector(Section):
    """What to collect, and how."""

    name: fields.Name = "collector"
    """The folder that its runs are stored in. By default the file's stem."""
    params: Params = {}
    """A start entry is made once for each combination of those that its URL uses."""
    start: Annotated[
        Many[Annotated[Start, _shorthand("url", Start), AfterValidator(_fits_params)]], Field(min_length=1)
    ]
    """URLs, or requests."""
    follow: Annotated[Follow | None, _switch(Follow)] = Follow()
    files: Annotated[Files | None, _switch(Files)] = Files()
    blocked: Many[Marker] = []
    """What marks a challenge or ban page. It is retried like a 429, then reported."""
    polite: Polite = Polite()
    retry: Retry = Retry()
    http: Http = Http()
    limits: Limits = Limits()

    @model_validator(mode="after")
    def _can_be_counted(self) -> Self:
        if self.params and self.start_count() > MOST_STARTS:
            raise ValueError(f"it makes more than {MOST_STARTS:,} start requests")
        return self

    def start_count(self) -> int:
        return sum(space.count if (space := entry.space(self.params)) else 1 for entry in self.start)

    def start_origins(self) -> set[str]:
        return {origin for entry in self.start for origin in entry.origins(self.params)}

    def start_hosts(self) -> set[str]:
        return set(map(urls.host, self.start_origins()))

    def named_hosts(self) -> set[str]:
        """Every host that the collector spells out."""
        listed = [host for section in (self.follow, self.files) if section for host in section.hosts]
        return {*self.start_hosts(), *listed, *map(fields.proxy_host, self.http.proxies)}

    def as_data(self) -> dict[str, Any]:
        """JSON data that reads back as the same collector."""
        data = self.model_dump(mode="json", exclude_none=True, exclude={"start"})
        entries = (entry.model_dump(mode="json", exclude_defaults=True) for entry in self.start)
        start = [entry if len(entry) > 1 else entry["url"] for entry in entries]
        return {"name": self.name, "start": start, "follow": False, "files": False, **data}

    def masked(self) -> dict[str, Any]:
        """`as_data` without the values that may be credentials."""
        data = self.as_data()
        http = data["http"]
        for section in (http, *(entry for entry in data["start"] if isinstance(entry, dict))):
            for key in section.keys() & {"headers", "cookies"}:
                section[key] = dict.fromkeys(section[key], MASK)
        http["proxies"] = [
            f"{proxy.partition('://')[0]}://{MASK}@{proxy.rpartition('@')[2]}" if "@" in proxy else proxy
            for proxy in http["proxies"]
        ]
        return data


class _AsTyped(GenerateJsonSchema):
    """What an editor sees in a file: `7` or `true` where text is wanted, and null for a key left empty."""

    def str_schema(self, schema: Any) -> dict[str, Any]:
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def default_schema(self, schema: Any) -> dict[str, Any]:
        described = super().default_schema(schema)
        default = {"default": described.pop("default")} if "default" in described else {}
        return {**self.get_union_of_schemas([described, {"type": "null"}]), **default}


def json_schema() -> dict[str, Any]:
    schema = Collector.model_json_schema(schema_generator=_AsTyped)
    schema["properties"]["$schema"] = {"type": "string"}
    return {"$schema": _AsTyped.schema_dialect, **schema}
