"""A run that no manager opens or seals: the processes of a user's Scrapy spider share it, and feed it themselves.

It is in no list of runs, and is a pool of its own. Its hosts and leases are those of every other run.
"""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct

from longline_core.frontier.leases import Claim, Report, Settled
from longline_core.frontier.line import Line
from longline_core.frontier.runs import RunState
from longline_core.frontier.scripts import AGAIN, pack, script

LIVES_FOR = 6.0
"""Seconds after its last word that a member counts as gone."""
SeedKind = Literal["list", "set", "zset"]
Wipe = Literal["never", "finished", "always"]
_PLACE = 40
_HALF = 2**63


class Terms(Struct):
    """What all members of a run have in common. Times are seconds."""

    run: str
    seen: str
    """The key of the set of fingerprints."""
    gap: float
    concurrency: int
    patience: float = 1


class Offer(Struct, array_like=True):
    fingerprint: str
    """With '' the request is queued whether or not it was seen."""
    host: str
    entry: str


class Shared(Struct, array_like=True):
    opened: bool
    """There was no such run until now."""
    duplicates: list[int]
    """The positions of the offers that were seen before."""
    queued: int
    out: int
    """Leases and seeds that some member holds, or held until just now."""


class _State(RunState, kw_only=True):
    ranked: bool = True


def entry(priority: int, order: int, payload: str) -> str:
    """A host's entries are claimed by highest priority, then by lowest order. Both are held to 64 bits."""
    rank, order = (min(max(number, -_HALF), _HALF - 1) + _HALF for number in (-priority, order))
    return f"0{AGAIN}{rank:016x}{order:016x}{secrets.token_hex(4)}{payload}"


def payload(entry: str) -> str:
    return entry[2 + _PLACE :]


def hand_back(token: str, entry: str, wait: float = 0) -> Report:
    """The request keeps its place, and may be claimed again after `wait` seconds."""
    return Report(token, again=entry[2:], wait=wait * 1000)


class StandingRun:
    """One member's side. Every method blocks, and may raise RedisUnavailable."""

    def __init__(self, line: Line, terms: Terms, worker: str) -> None:
        self._line, self._run, self._seen, self._worker = line, terms.run, terms.seen, worker
        state = _State(
            id=terms.run,
            collector=terms.run,
            pool=terms.run,
            gap=terms.gap * 1000,
            concurrency=terms.concurrency,
            robots=False,
            adaptive=False,
            patience=terms.patience * 1000,
            by_depth=False,
            max_pages=0,
            max_bytes=0,
            max_elapsed=0,
            starts=0,
        )
        self._state = msgspec.Raw(pack(state))

    def _call(self, name: str, /, **arguments: Any) -> Any:
        return self._line.run(script(name), pack({"run": self._run, "worker": self._worker, **arguments}))

    def _share(self, **arguments: Any) -> Shared:
        reply = self._call("share", state=self._state, lives_for=LIVES_FOR * 1000, **arguments)
        return msgspec.msgpack.decode(reply, type=Shared)

    def join(self) -> Shared:
        """The terms of the last member to join hold for all."""
        return self._share(new_terms=True)

    def share(self, offers: Sequence[Offer], seeds_used: Mapping[str, int], answered: Sequence[str]) -> Shared:
        """In one step: queues the offers, ends these batches of seeds, and frees the slots of these leases.

        Of each batch, the seeds after the given number go back where they came from.
        """
        return self._share(seen=self._seen, requests=offers, seeds_used=seeds_used, answered=answered)

    def keep(self, tokens: Sequence[str], batches: Sequence[str]) -> None:
        """Renews the membership, these leases and these batches of seeds."""
        self._call("renew", tokens=tokens)
        self._share(seeds_held=batches)

    def claim(self, room: int) -> Claim:
        reply = self._call("claim", pool=self._run, room=room, runs=[(self._run, 0)], claiming=True)
        return msgspec.msgpack.decode(reply, type=Claim)

    def settle(self, reports: Sequence[Report]) -> Settled:
        return msgspec.msgpack.decode(self._call("settle", reports=reports), type=Settled)

    def take_seeds(self, batch: str, key: str, kind: SeedKind, count: int) -> list[bytes]:
        """They go back when a lease would expire, unless the batch is kept or ended."""
        return list(self._call("seeds", batch=batch, key=key, kind=kind, count=count))

    def leave(self, wipe: Wipe, keys: Sequence[str]) -> bool:
        """Hands back this member's leases. True if the run and `keys` were deleted: never while another lives."""
        return bool(msgspec.msgpack.decode(self._call("leave", wipe=wipe, keys=keys)))

    def woken(self) -> bool:
        """Waits up to half a second for word of new work."""
        return self._line.call("BLPOP", f"ll:wake:{self._run}", 0.5) is not None
