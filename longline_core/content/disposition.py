"""The file name in a Content-Disposition header (RFC 6266).

Beyond the standard, it reads what servers often send and has only one meaning: a name left unquoted, no disposition
type, a spare ";". The standard library guesses at headers that have two meanings, and prefers `filename` to
`filename*`; aiohttp refuses all of these forms.
"""

import re
from urllib.parse import unquote_to_bytes

from frostwork.encoding import decode, resolve_label

_TOKEN = r"[\w!#$%&'*+.^`|~-]++"
_PARAMETER = re.compile(rf'({_TOKEN})\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^";=]*+))')
_HEADER = re.compile(rf"\s*+(?:{_TOKEN}\s*+(?:;|$))?(?:\s*+(?:{_PARAMETER.pattern}\s*+)?(?:;|$))*")
_EXTENDED = re.compile(r"([\w-]+)'[\w-]*'((?:[^%]|%[0-9A-Fa-f]{2})+)")


def declared_name(header: str) -> str | None:
    """It is the site's text: never use it as a path."""
    if not _HEADER.fullmatch(header):
        return None
    found: list[tuple[str, str, str]] = _PARAMETER.findall(header)
    values = {name.lower(): re.sub(r"\\(.)", r"\1", quoted) or bare.strip() for name, quoted, bare in found}
    if len(values) < len(found):
        return None
    extended = _EXTENDED.fullmatch(values.get("filename*", ""))
    if extended and resolve_label(extended[1]):
        return decode(unquote_to_bytes(extended[2]), extended[1])
    return values.get("filename") or None
