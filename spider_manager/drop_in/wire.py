"""A Scrapy request as the frontier holds it."""

import json
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.utils.request import request_from_dict

from longline_core import urls
from spider_manager.drop_in.errors import CannotTravel
from spider_manager.drop_in.values import class_name, find_class, flatten, restore

_dumps = json.JSONEncoder(separators=(",", ":")).encode


def host_of(request: Request) -> str:
    """As a collector spells it, so that both keep to one set of turns. With '' there is nobody to be polite to."""
    url = urls.fetchable(request.url)
    return urls.host(url) if url else urlsplit(request.url).hostname or ""


def encode(request: Request, spider: Spider) -> str:
    try:
        fields = request.to_dict(spider=spider)
    except ValueError as error:
        raise CannotTravel(f"its callback and errback must be methods of the spider: {error}") from None
    if "_class" in fields:
        class_name(type(request), "the request")
    else:
        fields = {name: value for name, value in fields.items() if value}
    headers = fields.pop("headers", {})
    try:
        flat = {name: flatten(value, name) for name, value in fields.items()}
    except RecursionError:
        raise CannotTravel("its meta or cb_kwargs contain themselves") from None
    flat["headers"] = {name.decode("latin-1"): [line.decode("latin-1") for line in headers[name]] for name in headers}
    return _dumps(flat)


def decode(payload: str, spider: Spider) -> Request:
    flat = json.loads(payload)
    try:
        headers = flat.pop("headers")
        fields = restore(flat)
        fields["headers"] = {
            name.encode("latin-1"): [line.encode("latin-1") for line in lines] for name, lines in headers.items()
        }
        if "_class" in fields:
            find_class(":".join(fields["_class"].rsplit(".", 1)), lambda kind: issubclass(kind, Request))
        return request_from_dict(fields, spider=spider)
    except Exception as error:  # the user's classes may have changed since, and may raise anything
        raise CannotTravel(f"<{flat.get('method')} {flat.get('url')}> cannot be rebuilt: {error}") from error
