"""Work on a few pieces at once. Arrow's kernels let other threads run."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

_THREADS = 2  # each holds a piece, and Python's own share of the work limits what more would gain


def threaded(work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Like `map`. Items are drawn in the caller's thread, and only a few ahead."""
    with ThreadPoolExecutor(_THREADS) as pool:
        waiting: deque[Future[Any]] = deque()
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > _THREADS:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
