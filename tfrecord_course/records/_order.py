"""Whether records come grouped by a feature's value, as in a file that is sorted by its label."""

import math
from dataclasses import dataclass, field
from itertools import groupby

_MOST_VALUES = 25_000
_LONGEST_VALUE = 200  # bytes
_CHANCE = 1e-6


@dataclass
class Runs:
    """How many records have each value. None once a value has come back after another."""

    counts: dict[bytes, int] | None = field(default_factory=dict)

    def add(self, values: list[bytes]) -> None:
        """Take the next records' values."""
        if self.counts is None:
            return
        for value, run in groupby(values):
            came_back = value in self.counts and value != next(reversed(self.counts))
            if came_back or len(self.counts) > _MOST_VALUES or len(value) > _LONGEST_VALUE:
                self.counts = None
                return
            self.counts[value] = self.counts.get(value, 0) + len(list(run))

    def are_no_accident(self) -> bool:
        """Whether shuffled records would hardly ever keep each value's records together."""
        sizes = list((self.counts or {}).values())
        grouped_orders = math.lgamma(len(sizes) + 1) + sum(math.lgamma(n + 1) for n in sizes)
        return grouped_orders - math.lgamma(sum(sizes) + 1) < math.log(_CHANCE)
