"""Time several ways of doing one job, and lay the results out as Markdown."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

Ways = dict[str, Callable[[], float]]


@dataclass(frozen=True)
class Race:
    """Each way's best seconds. Ours is the first."""

    job: str
    count: int
    seconds: dict[str, float]
    plain: Sequence[str]  # the ways that need only pandas and TensorFlow, and do the whole job
    targets: dict[str, float]  # the least that our speed may be, over each of these ways'

    def lead(self, way: str) -> float:
        return self.seconds[way] / next(iter(self.seconds.values()))

    def missed(self) -> list[str]:
        run = [way for way in self.targets if way in self.seconds]
        return [f"{self.job}, against {way}" for way in run if self.lead(way) < self.targets[way]]


def timed(work: Callable[[], Any]) -> Callable[[], float]:
    def run() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return run


def best_seconds(ways: Ways, rounds: int) -> dict[str, float]:
    """The ways take turns, so that a busy spell slows them all."""
    times = [{name: run() for name, run in ways.items()} for _ in range(rounds)]
    return {name: min(turn[name] for turn in times) for name in ways}


def table(races: list[Race], growth: dict[str, float]) -> str:
    """A row for each race, against its best plain way. `growth` is by the name of our way."""
    rows = [
        ["Work", "Ours", "Items a second", "The best plain way", "Speed ratio", "Memory at 10×"],
        ["---", "---", "---:", "---", "---:", "---:"],
    ]
    memory = {call: f"{ratio:.2f}×" for call, ratio in growth.items()}
    for race in races:
        ours, seconds = next(iter(race.seconds.items()))
        best = min(race.plain, key=race.lead)
        rate, ratio = f"{race.count / seconds:,.0f}", f"{race.lead(best):.2f}×"
        rows.append([race.job, ours, rate, best, ratio, memory.pop(ours, "")])
    rows += [["", call, "", "", "", ratio] for call, ratio in memory.items()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
