"""Checks of a mix of sources, as `sample_from_datasets` makes it."""

from collections import Counter
from collections.abc import Iterator

from tfrecord_course.pipelines._faults import Fault
from tfrecord_course.pipelines._internals import Node
from tfrecord_course.pipelines._reading import Reader
from tfrecord_course.pipelines._structure import after, endless, feeds, find, live, trunk

_MANY = 8  # filters


def check(reader: Reader, train: Node) -> Iterator[Fault]:
    """Whether each mix keeps its shares, and reads its data once."""
    for mix in find(train, "directed_interleave"):
        filters = [s for source in feeds(mix) for s in trunk(source) if s.op == "filter"]
        for source, times in Counter(step.inputs[0] for step in filters).most_common(1):
            if times >= _MANY and mix in live(train):
                yield Fault("filters", mix, f"{times} filters each read all of {source.name}.")
        if mix.inputs[0].uses("Multinomial") and not mix.get("stop_on_empty_dataset"):
            yield from _used_up(reader, train, mix)


def _used_up(reader: Reader, train: Node, mix: Node) -> Iterator[Fault]:
    if all(map(endless, feeds(mix))) or any(s.op == "take" for s in after(mix, train)):
        return
    draws = reader.read(mix.inputs[0], 0.05, 1000).labels
    sizes = [_size(reader, source, 0.1 / len(feeds(mix))) for source in feeds(mix)]
    total = sum(least for least, _ in sizes)
    buffers = [s.get("buffer_size") for s in after(mix, train) if s.op == "shuffle"]
    if any(not 0 < size < total / 2 for size in buffers):  # the sources are merely being joined
        return
    for place, (size, is_exact) in enumerate(sizes):
        drawn = draws.count(place)
        if is_exact and drawn >= 100 and (lasts := size * len(draws) / drawn) + 100 < total / 2:
            evidence = (
                f"Source {place + 1} is drawn about {drawn / len(draws):.0%} of the time, and has "
                f"{size:,.0f} elements. So it is gone after about {lasts:,.0f}, and the others go "
                "on without it."
            )
            yield Fault("used up", mix, evidence)
            return


def _size(reader: Reader, source: Node, share: float) -> tuple[float, bool]:
    """How many elements it has at least, and whether that is all."""
    if endless(source):
        return float("inf"), False
    if (known := int(source.dataset.cardinality())) >= 0:
        return known, True
    sample = reader.read(source, share, shuffle=False)
    return len(sample.pauses), sample.whole
