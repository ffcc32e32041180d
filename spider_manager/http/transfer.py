"""One response as it arrives: its head, and its body within its limits of size and time."""

import time

from longline_core.content import media
from spider_manager.http.answer import Answer, Ask, Fault, HandBack, TooLarge
from spider_manager.http.codings import CodingError, Decoder

TICK = 0.25
SLOWEST = 1000
"""Bytes a second, on average, once a download has lasted GRACE timeouts."""
GRACE = 20
LONGEST_UNDECLARED = 3600
"""Seconds for a body of no declared length, which may be a stream."""
_CODING_OVERHEAD = 64 * 1024


class Transfer:
    """The `on_` methods are libcurl's callbacks. Whatever goes wrong ends up in `answer.fault`."""

    __slots__ = ("_ask", "_decoder", "_head_ended", "_limit", "_quiet", "_received", "_ticks", "answer")

    def __init__(self, ask: Ask) -> None:
        self._ask, self.answer = ask, Answer()
        self._head_ended = bool(ask.route.proxy)  # until `on_connected`, a head is the proxy's own
        self._decoder: Decoder | None = None
        self._limit: tuple[int, str] | None = None
        self._received = self._quiet = self._ticks = 0
        self.answer.began = time.time()

    def on_connected(self, *_addresses: object) -> int:
        self._head_ended = False
        return 0

    def on_header(self, line: bytes) -> None:
        self._quiet = 0
        if self._head_ended:  # a trailer
            return
        answer = self.answer
        if len(line) > 2 or line.strip():
            answer.head.append(line)
        elif answer.head and (status := _status(answer.head[0])) >= 200:
            self._head_ended, answer.status, answer.latency = True, status, time.time() - answer.began
            fields = [line.partition(b":") for line in answer.head]
            answer.headers = {name.rstrip().lower(): value.strip() for name, _, value in fields}
        else:
            answer.head = []

    def on_body(self, data: bytes) -> int | None:
        """Returns -1 to end the transfer."""
        try:
            if not self._received and b"content-encoding" in self.answer.headers:
                fields = (line.partition(b":") for line in self.answer.head)
                codings = [value for name, _, value in fields if name.strip().lower() == b"content-encoding"]
                self._decoder = Decoder(b",".join(codings).decode("latin-1"))
            self._quiet, self._received = 0, self._received + len(data)
            if self._decoder is None:
                self._add(data)
                return None
            for piece in self._decoder.feed(data):
                self._add(piece)
            if self._received > 2 * self.answer.body.size + _CODING_OVERHEAD:
                raise CodingError("its content coding goes on without yielding a body")
        except Fault as fault:
            self.answer.fault = fault
        except CodingError as error:
            self.answer.fault = Fault("failed", f"the body cannot be decoded: {error}", retry=True, signal="erred")
        except OSError as error:
            self.answer.fault = HandBack(5, f"a large body cannot be spooled to disk: {error.strerror}")
        return -1 if self.answer.fault else None

    def _add(self, piece: bytes) -> None:
        body = self.answer.body
        body.add(piece)
        if self._limit or body.size >= media.SNIFF_SIZE:
            self._check_size()

    def _check_size(self) -> None:
        answer, declared = self.answer, 0
        if self._limit is None:
            answer.is_html = media.is_html(answer.header(b"content-type"), answer.body.read())
            self._limit = self._ask.admit(answer)
            length = answer.headers.get(b"content-length", b"")
            declared = int(length) if length.isdigit() and len(length) < 20 and not self._decoder else 0
        most, name = self._limit
        if max(answer.body.size, declared if name else 0) > most:
            raise TooLarge("failed", f"its size is over {name} ({most:,} bytes)", signal="fine")

    def tick(self) -> bool:
        """Call every TICK; says whether to end the transfer. Time is counted in ticks, so that a busy or frozen
        process does not take its own delay for the site's."""
        self._quiet, self._ticks = self._quiet + 1, self._ticks + 1
        timeout, age = self._ask.route.timeout, self._ticks * TICK
        if self._ask.is_abandoned():
            self.answer.fault = HandBack()
        elif (self._quiet - 1) * TICK >= timeout:
            reason = f"timeout: {'the body stalled' if self.answer.status else 'no answer'} for {timeout:g} s"
            self.answer.fault = Fault("failed", reason, retry=True, signal="erred" if self.answer.status else "down")
        elif age > GRACE * timeout and self._received < SLOWEST * age:
            reason = f"timeout: under {SLOWEST:,} bytes a second for over {GRACE * timeout:g} s; it may be endless"
            self.answer.fault = Fault("failed", reason, signal="erred")
        elif age > max(LONGEST_UNDECLARED, GRACE * timeout) and b"content-length" not in self.answer.headers:
            reason = "timeout: a body of no declared length went on for over an hour; it may be endless"
            self.answer.fault = Fault("failed", reason, signal="erred")
        return self.answer.fault is not None

    def end(self, failure: Fault | HandBack | None) -> Answer:
        """`failure` is how libcurl saw it."""
        answer = self.answer
        answer.seconds = time.time() - answer.began
        answer.fault = answer.fault or failure
        if answer.fault:
            return answer
        if not answer.status:
            answer.fault = Fault("failed", "the response was cut short in its headers", retry=True, signal="down")
        elif self._decoder and not self._decoder.whole:
            answer.fault = Fault("failed", "the compressed body was cut short", retry=True, signal="erred")
        elif self._limit is None:
            try:
                self._check_size()
            except Fault as fault:
                answer.fault = fault
        return answer


def _status(line: bytes) -> int:
    words = line.split(maxsplit=2)
    return int(words[1][:3]) if len(words) > 1 and words[1][:3].isdigit() else 0
