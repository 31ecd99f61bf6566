"""Fair side-by-side timings."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Race:
    """For each contestant, the seconds that every round took and what the function returned."""

    seconds: dict[str, list[float]]
    results: dict[str, Any]

    def median(self, name: str) -> float:
        """The middle time of one contestant."""
        return statistics.median(self.seconds[name])

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {self.median(name):.3g} s" for name in self.seconds)


def race(contestants: Mapping[str, Callable[[], Any]], rounds: int = 3) -> Race:
    """Time functions in turns, after an untimed round that pays for tracing and cold caches."""
    if rounds < 1:
        raise ValueError(f"rounds must be at least 1, not {rounds}.")
    results = {name: run() for name, run in contestants.items()}
    seconds: dict[str, list[float]] = {name: [] for name in contestants}
    # Taking turns spreads a passing disturbance over everyone.
    for _ in range(rounds):
        for name, run in contestants.items():
            start = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - start)
    return Race(seconds, results)
