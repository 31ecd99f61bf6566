"""What can be seen in any wrong value: its type, keys, count, order, shape, dtype and scale."""

import difflib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tfrecord_course.lessons.checker._compare import Difference, close, dtype_name, render


def symptoms(found: Difference) -> Iterator[str]:
    """Sentences on how the value at the first difference relates to the expected one."""
    expected, got = found.expected, found.got
    if got is None:
        yield "There is no value at all. Is a return missing?"
    elif isinstance(expected, np.ndarray):
        yield from _of_tensor(expected, got)
    elif isinstance(expected, dict) and isinstance(got, dict):
        yield from _of_keys(expected, got)
    elif isinstance(expected, list | tuple) and isinstance(got, list | tuple):
        yield from of_items(expected, got)
    elif type(expected) is not type(got):
        yield from _of_type(expected, got)


def _of_type(expected: Any, got: Any) -> Iterator[str]:
    if isinstance(expected, str) and isinstance(got, bytes):
        yield "The value is bytes, and text is wanted: .decode() makes text of bytes."
    elif isinstance(expected, bytes) and isinstance(got, str):
        yield "The value is text, and bytes are wanted. TensorFlow gives its strings as bytes."
    elif isinstance(got, list | tuple) and len(got) == 1 and type(got[0]) is type(expected):
        yield "The value is wrapped in a list of one, or has an axis of size 1."
    elif isinstance(expected, list) and isinstance(got, str | bytes | int | float):
        yield "A single value stands where a list is wanted, even a list of one."
    elif isinstance(expected, list) and isinstance(got, Iterable) and not isinstance(got, dict):
        yield f"A {type(got).__name__} is not a plain list, which is what the task asks for."
    else:
        wanted = type(expected).__name__
        yield f"The task asks for the type {wanted} there, and got {type(got).__name__}."


def _of_keys(expected: dict, got: dict) -> Iterator[str]:
    extra = [key for key in got if key not in expected]
    for key in expected:
        if key in got:
            continue
        spellings = {str(other).lower(): other for other in extra}
        if similar := difflib.get_close_matches(str(key).lower(), spellings, n=1):
            extra.remove(spellings[similar[0]])
            yield f"The key {key!r} is spelt {spellings[similar[0]]!r}."
        else:
            yield f"The key {key!r} is missing."
    for key in extra:
        yield f"The key {key!r} is not asked for."


def of_items(expected: Iterable[Any], got: Iterable[Any], noun: str = "items") -> Iterator[str]:
    """How one sequence of plain values relates to another: in order, in count, or not at all."""
    right, given = list(map(render, expected)), list(map(render, got))
    lost, extra = Counter(right) - Counter(given), Counter(given) - Counter(right)
    if given == right:
        return
    if not given:
        yield f"There are no {noun} at all."
    elif not lost and not extra:
        yield f"The right {noun} are there, in another order."
    elif given == right[: len(given)]:
        yield f"The {noun} stop early, after {len(given)} of {len(right)}."
    elif given == right[-len(given) :]:
        yield f"Only the last {len(given)} of the {len(right)} {noun} are there."
    elif not extra:
        yield f"{lost.total()} of the {len(right)} {noun} are missing."
    elif not lost and extra.keys() <= set(right):
        yield f"Some {noun} come too often: there are {len(given)}, not {len(right)}."
    elif not lost:
        yield f"The right {noun} are there, and also {', '.join(list(extra)[:3])}."


def _of_tensor(expected: np.ndarray, got: Any) -> Iterator[str]:
    if not isinstance(got, np.ndarray):
        kind = type(got).__name__
        if kind in ("RaggedTensor", "SparseTensor"):
            yield f"A {kind} stands where an ordinary, dense tensor is wanted."
        else:
            yield f"The task asks for one tensor there, and got a {kind}."
        return
    if got.shape != expected.shape:
        yield from _of_shape(expected, got)
    elif got.dtype.kind in "fiu" and expected.dtype.kind in "fiu":
        yield from _of_numbers(expected.astype(float).ravel(), got.astype(float).ravel())
    if got.dtype != expected.dtype:
        yield f"The dtype is {dtype_name(got)}, and the task needs {dtype_name(expected)}."


def _of_shape(expected: np.ndarray, got: np.ndarray) -> Iterator[str]:
    if got.ndim == 0:
        yield "There is one value for everything, as a reduction gives when it has no axis."
    elif got.ndim > expected.ndim and got.squeeze().shape == expected.squeeze().shape:
        yield "There is an extra axis of size 1."
    elif got.ndim == 2 and got.shape == expected.shape[::-1]:
        yield "The two axes are swapped."
    elif got.ndim == 1 < expected.ndim and got.size == expected.size:
        yield "The values are in one flat row. They need a reshape."
    elif got.ndim > expected.ndim:
        yield f"There are {got.ndim} axes where the task needs {expected.ndim}."


def _of_numbers(expected: np.ndarray, got: np.ndarray) -> Iterator[str]:
    if close(expected, got):
        return
    if np.isnan(got).any():
        yield "It holds NaN, which is what 0 / 0 and the mean of nothing give."
    elif not got.any():
        yield "Every value is 0."
    elif close(np.sort(expected), np.sort(got)):
        yield "The right values are there, in another order."
    elif len(set(expected[expected != 0])) > 1:  # one number is a multiple of any other
        largest = np.abs(expected).argmax()
        factor, shift = got[largest] / expected[largest], got[largest] - expected[largest]
        if close(expected * factor, got):
            yield f"Every value is {factor:.4g} times what it should be."
        elif len(set(expected)) > 2 and close(expected + shift, got):
            yield f"Every value is off by {shift:.4g}."
