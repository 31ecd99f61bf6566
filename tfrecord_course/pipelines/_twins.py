"""Checks of what exists twice and must agree: a cache and its steps, and two vocabularies."""

import os
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from tfrecord_course.pipelines._faults import Fault
from tfrecord_course.pipelines._internals import Node
from tfrecord_course.pipelines._reading import Reader, Sample
from tfrecord_course.pipelines._structure import after, find, may_vary, tensors

# After a shuffle, these give the same rows whatever the order.
_ORDERLESS = ("map", "filter", "shuffle", "prefetch", "interleave", "flat_map", "cache")


def stale(reader: Reader, root: Node) -> Iterator[Fault | str]:
    """Whether a finished cache on disk holds what the steps before it give today."""
    for cache in find(root, "cache"):
        name = os.fsdecode(cache.get("filename"))
        if not name or not tf.io.gfile.exists(f"{name}.index"):
            continue
        shuffles = find(cache, "shuffle")
        moved = {step.op for shuffle in shuffles for step in after(shuffle, cache)}
        is_random = any(may_vary(step) for step in cache.steps if step not in shuffles)
        if not is_random and moved <= set(_ORDERLESS):
            fresh, kept = reader.read(cache, 0.05), reader.read(cache, 0.05, stored=cache)
            comparable = (fresh.whole and kept.whole) or (not shuffles and fresh.rows and kept.rows)
            if comparable and not fresh.error and not kept.error:
                if evidence := _difference(cache, fresh, kept):
                    yield Fault("stale", cache, evidence)
                continue
        yield f"Not checked: the files of {cache.name}. The steps before it were read instead."


def _difference(cache: Node, fresh: Sample, kept: Sample) -> str:
    if fresh.whole and kept.whole and fresh.rows != kept.rows:
        return f"Its files hold {kept.rows:,} rows, and the steps before it give {fresh.rows:,}."
    rows = min(fresh.rows, kept.rows)
    for part, spec in tensors(cache.spec).items():
        if spec.dtype.is_floating:  # another processor may have rounded otherwise
            one, two = (np.sort(s.ranges[part][:rows], axis=0) for s in (fresh, kept))
            same = one.shape != two.shape or np.allclose(one, two, 0.01, 0.01, equal_nan=True)
        else:
            same = sorted(fresh.hashes[part][:rows]) == sorted(kept.hashes[part][:rows])
        if not same:
            return f"In its files, element{part} has other values than the steps before it give."
    return ""


def vocabularies(train: Node, held: Node) -> Iterator[Fault]:
    """Whether each set has one look-up table of its own, and the two give a text different ids."""
    ours, theirs = ([(s, t) for s in root.steps for t in s.tables] for root in (train, held))
    own = [table for _, table in ours if table not in [other for _, other in theirs]]
    others = [pair for pair in theirs if pair[1] not in [table for _, table in ours]]
    if len(own) == len(others) == 1:
        [first], [(step, second)] = own, others
        common = first.keys() & second.keys()
        changed = sorted(text for text in common if first[text] != second[text])
        if changed and len(common) >= min(len(first), len(second)) / 5:
            text = changed[0]
            evidence = (
                f"{len(changed):,} of the {len(common):,} texts that both sets look up get other "
                f"ids. {text.decode(errors='replace')[:40]!r} is {first[text]} in training, and "
                f"{second[text]} in validation."
            )
            yield Fault("vocabulary", step, evidence)
