"""Loads the scripts, and spells their argument and the queue's entries."""

from functools import cache
from importlib.resources import files

import msgspec

from longline_core import urls
from longline_core.connection import Script
from longline_core.records import Purpose, Request

pack = msgspec.msgpack.Encoder().encode
"""Each script takes one MessagePack argument. Redis's decoder knows no binary type and drops nulls: use neither."""

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Request).decode
COUNTED, AGAIN, UNLISTED = "c", "a", "u"


@cache
def script(name: str) -> Script:
    folder = files(__package__) / "lua"
    source = "\n".join(
        (folder / f"{part}.lua").read_text("utf-8") for part in ("_state", "_politeness", "_queue", name)
    )
    # At maxmemory everything must still work but adding work, or Redis could never drain.
    flags = "" if name in ("open", "feed") else " flags=allow-oom"
    return Script(f"#!lua{flags}\n{source}")


def run_key(run: str, name: str) -> str:
    return f"ll:run:{run}:{name}"


def to_json(request: Request) -> str:
    """A parent of the same origin is spelt without it: queued requests are most of what Redis holds."""
    cut = request.url.find("/", 8)
    if cut > 0 and request.parent.startswith(request.url[: cut + 1]):
        request = msgspec.structs.replace(request, parent=request.parent[cut:])
    return _encode(request).decode()


def from_entry(entry: str | bytes) -> Request:
    request = _decode(entry[2:])
    if request.parent.startswith("/"):
        request.parent = urls.origin(request.url) + request.parent
    return request


Offer = tuple[str, str, str, int]
"""A request as `offer` in `_queue.lua` takes it."""


def offer(request: Request) -> Offer:
    ident = request.id
    tally = UNLISTED if request.purpose is Purpose.SITEMAP else AGAIN if ident in request.chain else COUNTED
    seen = f"{ident[:4]}{int(ident[4:], 16) - 2**63}"
    return seen, "" if request.refusal else urls.host(request.url), f"0{tally}{to_json(request)}", request.depth
