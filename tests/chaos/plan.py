"""Which faults strike, and when. The seed fixes all of it; what each one interrupts is up to the machine."""

import random
from dataclasses import dataclass
from typing import Literal

Moment = Literal["fetching", "closing", "sealing"]
MOMENTS: tuple[Moment, ...] = "fetching", "closing", "sealing"
LONG_FREEZE = 17
"""Seconds: more than a lease, and more than a writer's session with Kafka."""

# "spiders" is the spider manager alone, "spider" one of its processes, and "machine" the manager with all of them.
_KINDS = {
    "kill": ["generator", "manager", "writer", "spiders", "spider", "machine", "redis", "kafka", "minio"],
    "rewind": ["redis"],
    "freeze": ["spider", "writer", "manager"],
    "stall": ["spider", "redis", "kafka", "minio"],
    "cut": ["redis", "kafka", "minio"],
}
_AT_THE_END: dict[Moment, list[tuple[str, str]]] = {
    "closing": [("kill", "writer"), ("rewind", "redis"), ("kill", "kafka"), ("freeze", "writer"), ("cut", "kafka")],
    "sealing": [("kill", "manager"), ("kill", "minio"), ("freeze", "manager"), ("cut", "minio"), ("kill", "redis")],
}


@dataclass(frozen=True)
class Fault:
    action: str
    """`rewind` kills Redis and loses its last second; `freeze` outlasts a lease and `stall` does not."""
    target: str
    copy: int
    seconds: float
    """Until it is mended."""
    moment: Moment
    progress: float
    """The share of the pages that are settled when it strikes."""

    def __str__(self) -> str:
        return f"{self.action} {self.target}"


def kinds(bus: str) -> list[tuple[str, str]]:
    every = [(action, target) for action, targets in _KINDS.items() for target in targets]
    return [kind for kind in every if bus == "kafka" or kind[1] != "kafka"]


def plan(seed: int, count: int, bus: str) -> list[Fault]:
    """No kind comes twice before each has come once. Up to five strike as the run closes, and five as it seals."""
    chance, every = random.Random(seed), kinds(bus)
    chosen = []
    while len(chosen) < count:
        chosen += chance.sample(every, min(len(every), count - len(chosen)))
    placed = []
    for moment, fitting in _AT_THE_END.items():
        present = [kind for kind in fitting if kind in chosen]
        for kind in chance.sample(present, min(len(present), count // 12 + (count >= 12))):
            chosen.remove(kind)
            placed.append((kind, moment, 1.0))
    # A small run's starts are all made in its first moments.
    if ("kill", "generator") in chosen:
        chosen.insert(0, chosen.pop(chosen.index(("kill", "generator"))))
    spread = [(kind, "fetching", 0.95 * position / len(chosen)) for position, kind in enumerate(chosen)]
    return [
        Fault(action, target, chance.randrange(2), _seconds(action, chance), moment, progress)
        for (action, target), moment, progress in spread + placed
    ]


def _seconds(action: str, chance: random.Random) -> float:
    return LONG_FREEZE if action == "freeze" else chance.uniform(2, 5) if action == "stall" else chance.uniform(0.2, 2)
