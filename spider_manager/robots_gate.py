"""robots.txt, fetched once for each origin of a run and shared through the frontier."""

import time

import msgspec

from longline_core import urls
from longline_core.content import robots
from longline_core.content.robots import Robots
from longline_core.frontier.leases import Leases
from longline_core.records import ROBOTS_REASON, Purpose
from spider_manager.deadline import Deadline, TookTooLong
from spider_manager.http.answer import Answer, Fault, HandBack, TooLarge
from spider_manager.http.client import Client
from spider_manager.judge import REDIRECTS, location, status_reason
from spider_manager.visit import Visit

FRESH_FOR = 24 * 3600
MOST_HOPS = 5
_MOST_HELD = 5000


class _Unreadable(Exception):
    def __init__(self, answer: Answer) -> None:
        self.answer = answer


class RobotsGate:
    def __init__(self, client: Client, leases: Leases) -> None:
        self._client, self._leases = client, leases

    async def obstacle(self, visit: Visit) -> Answer | None:
        """What becomes of the request instead of being fetched now, if anything. Sets `visit.robots`."""
        collector = visit.run.collector
        names_sitemaps = visit.request.purpose is Purpose.START and collector.follow and collector.follow.sitemaps
        if not collector.polite.robots and not names_sitemaps:
            return None
        # Rules for "longline" hold under any user agent.
        agent = f"{visit.run.agent(visit)} longline"
        fetched_at, rules = visit.run.robots.get(urls.origin(visit.request.url), (0, None))
        try:
            if rules is None or visit.lease.first or time.time() - fetched_at > FRESH_FOR:
                rules, was_fetched = await self._learn(visit, agent)
                if was_fetched and collector.polite.robots and rules.delay(agent):
                    return Answer(HandBack())
            visit.robots = rules
            if not collector.polite.robots or rules.is_empty:
                return None
            with Deadline():
                return None if rules.allows(visit.request.url, agent) else Answer(Fault("blocked", ROBOTS_REASON))
        except _Unreadable as unreadable:
            return unreadable.answer if collector.polite.robots else None
        except TookTooLong as error:
            return Answer(Fault("failed", f"robots.txt could not be read: {error}"))

    async def _learn(self, visit: Visit, agent: str) -> tuple[Robots, bool]:
        """The rules, and whether the host was asked for them just now."""
        run, origin = visit.run, urls.origin(visit.request.url)
        shared = await self._leases.robots(run.id, origin)
        fetched_at, text = msgspec.json.decode(shared, type=tuple[float, str]) if shared else (0.0, "")
        if stale := time.time() - fetched_at > FRESH_FOR:
            fetched_at, text = time.time(), await self._fetch(visit, f"{origin}/robots.txt")
        with Deadline():
            rules = Robots(text)
        if stale or visit.lease.first:
            stored = msgspec.json.encode((fetched_at, text)).decode()
            await self._leases.share_robots(run.id, origin, urls.host(visit.request.url), stored, rules.delay(agent))
        if len(run.robots) >= _MOST_HELD:
            del run.robots[next(iter(run.robots))]
        run.robots[origin] = fetched_at, rules
        return rules, stale

    async def _fetch(self, visit: Visit, url: str) -> str:
        """The text; none if the site has no rules (RFC 9309, 2.3.1). Raises _Unreadable if that is not known."""
        for hop in range(MOST_HOPS + 1):
            answer = await self._client.fetch(visit.run.ask_for(url, visit, lambda _: (robots.MAX_SIZE, "")))
            body, fault = answer.body.read(), None if isinstance(answer.fault, TooLarge) else answer.fault
            answer.body.close()
            if isinstance(fault, HandBack) or (fault and fault.outcome == "refused" and hop == 0):
                raise _Unreadable(Answer(fault))
            if fault:
                raise _Unreadable(_failure(answer, fault.reason, fault.retry))
            if answer.status >= 500 or answer.status in (407, 408, 429):
                raise _Unreadable(_failure(answer, status_reason(answer.status), retry=True))
            target = location(answer, url) if answer.status in REDIRECTS else None
            if target is None:
                return robots.as_text(body) if answer.status < 300 else ""
            url = target
        return ""


def _failure(cause: Answer, reason: str, retry: bool) -> Answer:
    answer = Answer(Fault("failed", f"robots.txt could not be read: {reason}", retry, "down" if retry else "fine"))
    answer.headers = {name: value for name, value in cause.headers.items() if name in (b"retry-after", b"date")}
    return answer
