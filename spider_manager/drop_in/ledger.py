"""What one process holds of a standing run and owes to it. Used from the reactor's thread, but for `holdings`."""

import logging
import time
from collections import deque
from collections.abc import Callable

from scrapy import Request, Spider

from longline_core.errors import RedisUnavailable
from longline_core.frontier.leases import Lease, Report
from longline_core.frontier.standing import Offer, SeedKind, Shared, StandingRun, hand_back, payload
from spider_manager.drop_in import wire
from spider_manager.drop_in.errors import CannotTravel
from spider_manager.drop_in.internals import delay_left
from spider_manager.drop_in.loan import Loan, Offered
from spider_manager.drop_in.seeds import Batch

logger = logging.getLogger(__name__)
BATCH = 1000
RETRY_AFTER = 0.25


class Ledger:
    def __init__(self, run: StandingRun, spider: Spider, filtered: Callable[[Request], None]) -> None:
        self._run, self._spider, self._filtered = run, spider, filtered
        self._stats = spider.crawler.stats
        self._tokens: set[str] = set()
        """From claim to settle."""
        self._ready: deque[Loan] = deque()
        self._suspect: Loan | None = None
        self._started: dict[Request, Loan] = {}
        self._by_id: dict[int | None, Loan] = {}
        self._ended: list[Loan] = []
        self._reports: list[Report] = []
        self._outbox: list[Offered] = []
        self._answered: set[str] = set()
        self._batches: list[Batch] = []
        self._retry_at = 0.0
        self.broken = False
        self.seen: set[str] = set()
        """Fingerprints that the frontier confirmed lately. Kept briefly: users delete their set between crawls."""

    def holdings(self) -> tuple[list[str], list[str]]:
        return list(self._tokens), [batch.name for batch in list(self._batches)]

    def loan(self, request: Request) -> Loan | None:
        return self._started.get(request)

    def parent(self, request: Request) -> Loan | None:
        return self._by_id.get(request.parent_id)

    def offer(self, offer: Offer, request: Request) -> bool:
        """True if it waits only for the next `flush`, and not for its parent to end."""
        parent = self.parent(request)
        (parent.children if parent else self._outbox).append((offer, request))
        return not parent

    def free_slot(self, loan: Loan) -> None:
        self._answered.add(loan.lease.token)

    def end(self, loan: Loan) -> None:
        del self._started[loan.request]
        self._by_id.pop(loan.request.id, None)
        self._answered.discard(loan.lease.token)
        self._outbox += loan.children
        self._ended.append(loan)

    def tick(self) -> None:
        """A callback that goes on for long must not keep its requests from the other processes."""
        self.seen.clear()
        for loan in self._started.values():
            self._outbox += loan.children
            loan.children.clear()

    def take_seeds(self, key: str, kind: SeedKind, count: int) -> Batch:
        batch = Batch()
        try:
            batch.extend(self._run.take_seeds(batch.name, key, kind, count))
        except RedisUnavailable as error:
            self._break(error)
        if batch:
            self._batches.append(batch)
        return batch

    def next(self) -> Request | None:
        if self._ready:
            loan = self._ready.popleft()
        elif self._suspect and not self._started and self._tokens == {self._suspect.lease.token}:
            loan, self._suspect = self._suspect, None
        else:
            return None
        self._started[loan.request] = self._by_id[loan.request.id] = loan
        return loan.request

    def claim(self, room: int) -> float:
        """Returns the seconds until it is worth claiming again."""
        self.flush()
        if self.broken or self._suspect or any(loan.is_suspect for loan in self._started.values()):
            return RETRY_AFTER
        try:
            claim = self._run.claim(room)
        except RedisUnavailable as error:
            self._break(error)
            return RETRY_AFTER
        for lease in claim.leases:
            self._accept(lease)
        self.flush()
        return claim.wait / 1000

    def _accept(self, lease: Lease) -> None:
        self._tokens.add(lease.token)
        try:
            loan = Loan(lease, wire.decode(payload(lease.entry), self._spider))
        except CannotTravel as error:
            logger.error("Dropped a queued request: %s", error, extra={"spider": self._spider})
            self._stats.inc_value("scheduler/unreadable")
            self._reports.append(Report(lease.token, outcome="failed"))
            return
        if (wait := delay_left(loan.request)) > 0:
            self._reports.append(hand_back(lease.token, lease.entry, wait))
        elif not loan.is_suspect:
            self._ready.append(loan)
        elif self._suspect:
            self._reports.append(hand_back(lease.token, lease.entry))
        else:
            self._suspect = loan

    @property
    def waiting(self) -> bool:
        """Whether something is claimed and not yet started."""
        return bool(self._ready or self._suspect)

    def flush(self, ask: bool = False) -> Shared | None:
        """Sends what is owed: requests first, and only then the ends of the leases that led to them.

        With `ask`, returns how the run stands after that, unless Redis is away.
        """
        if self.broken and time.monotonic() < self._retry_at:
            return None
        try:
            if self.broken:
                self._mend()
            while self._outbox or self._answered or any(not batch.reading for batch in self._batches):
                self._share()
            self._settle()
            return self._run.share((), {}, ()) if ask else None
        except RedisUnavailable as error:
            self._break(error)
        return None

    def _share(self) -> None:
        sent, last = self._outbox[:BATCH], len(self._outbox) <= BATCH
        used = {batch.name: batch.used for batch in self._batches if last and not batch.reading}
        duplicates = self._run.share([offer for offer, _ in sent], used, list(self._answered)).duplicates
        del self._outbox[: len(sent)]
        self._answered.clear()
        self._batches = [batch for batch in self._batches if batch.name not in used]
        self.seen.update(offer.fingerprint for offer, _ in sent if offer.fingerprint)
        self._stats.inc_value("scheduler/enqueued/redis", len(sent) - len(duplicates))
        for position in duplicates:
            self._filtered(sent[position][1])

    def _settle(self) -> None:
        if not (reports := [loan.report() for loan in self._ended] + self._reports):
            return
        settled = self._run.settle(reports)
        self._ended, self._reports = [], []
        self._tokens.difference_update(report.token for report in reports)
        if lost := len(reports) - len(settled.accepted):
            self._stats.inc_value("scheduler/leases_lost", lost)
        for _, event in settled.events:
            logger.warning("%s", event, extra={"spider": self._spider})

    def _break(self, error: RedisUnavailable) -> None:
        if not self.broken:
            logger.warning("Waiting for the frontier. %s", error, extra={"spider": self._spider})
        self.broken, self._retry_at = True, time.monotonic() + RETRY_AFTER

    def _mend(self) -> None:
        """Redis may have lost, or never had, the requests and items of the pages that were being worked on."""
        self._run.keep(*self.holdings())
        for loan in [*self._ended, *(loan for loan in self._started.values() if loan.downloaded)]:
            loan.redo = True
        self.seen.clear()
        self.broken = False
        logger.info("Redis answers again", extra={"spider": self._spider})
