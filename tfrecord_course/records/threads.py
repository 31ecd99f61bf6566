"""Work on a few items at once, in flat memory. Arrow and Pillow let other threads run."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any


def threaded(
    work: Callable[[Any], Any], items: Iterable[Any], threads: int = 2, ahead: int = 2
) -> Generator[Any, None, None]:
    """Like `map`. Items are drawn in the caller's thread, and only a few ahead.

    The defaults suit a table: its pieces are large, and Python's share limits what more would gain.
    """
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[Any]] = deque()
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
