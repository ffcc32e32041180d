"""Heads that browsers take, and that libcurl takes only if it is told to beforehand.

Its options for them would let damaged bodies through on other responses, so each is set for one more try at a URL
that needed it. The request goes back to the frontier in between, to wait for its host's next turn.
"""

import re

import pycurl

from spider_manager.http.answer import Answer, Ask, Fault

_MOST_URLS = 10_000
_CURES = {
    "Invalid Content-Length": (pycurl.IGNORE_CONTENT_LENGTH, 1),
    "Unsolicited Transfer-Encoding": (pycurl.HTTP_TRANSFER_DECODING, 0),
}
_REAL_CODING = re.compile(rb"(?im)^transfer-encoding\s*:.*(chunked|gzip|deflate|compress|br\b|zstd)")
_REAL_LENGTH = re.compile(rb"(?im)^content-length\s*:\s*(\d{1,30})\s*(?:,|$)")


class Leniency:
    def __init__(self) -> None:
        self.urls: dict[str, tuple[int, int]] = {}
        """The option that each is waiting for."""

    def would_help(self, ask: Ask, error: str) -> bool:
        """If so, the next try gets it. Only a GET may be sent again unasked."""
        cure = next((cure for words, cure in _CURES.items() if words in error), None)
        if cure is None or ask.method != "GET":
            return False
        if len(self.urls) >= _MOST_URLS:
            del self.urls[next(iter(self.urls))]
        self.urls[ask.url] = cure
        return True

    def grant(self, ask: Ask, curl: pycurl.Curl) -> int | None:
        """The option that it set, if any. The handle must then not be used again."""
        option, value = self.urls.pop(ask.url, (None, 0))
        if option:
            curl.setopt(option, value)
            curl.setopt(pycurl.HTTPHEADER, [*ask.headers, b"Connection: close"])  # nothing else may end the body
            curl.setopt(pycurl.FORBID_REUSE, 1)
        return option


def doubt(option: int, answer: Answer, curl: pycurl.Curl) -> Fault | None:
    """A fault if the body may be wrong. With either option libcurl just reads until the site hangs up."""
    head = b"".join(answer.head)
    lengths = {int(length) for length in _REAL_LENGTH.findall(head)}
    if option == pycurl.HTTP_TRANSFER_DECODING and _REAL_CODING.search(head):
        reason = "the response's headers are malformed: it has a Transfer-Encoding that was not asked for"
    elif len(lengths) > 1:
        reason = "the response's headers are malformed: its Content-Lengths differ"
    elif lengths and lengths != {curl.getinfo(pycurl.SIZE_DOWNLOAD_T)}:
        reason = "the body was cut short, or is longer than its Content-Length"
    else:
        return None
    return Fault("failed", reason, retry=True, signal="erred")
