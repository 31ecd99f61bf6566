"""Turn what an answer returned into plain values, compare them strictly, and print them."""

import itertools
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

MOST_ELEMENTS = 2_000  # far more than any exercise expects


class Unexpected(Exception):
    """The answer ran, but gave something that cannot be compared, such as an endless dataset."""

    def __init__(self, what: str, cause: str = "") -> None:
        super().__init__(what)
        self.cause = cause


class Facts(dict[str, Any]):
    """Named things to expect of an answer. An observer may report more, for a diagnosis to use."""


@dataclass(frozen=True)
class Between:
    """Stands for any number in a range, the ends included."""

    low: float
    high: float

    def __contains__(self, value: Any) -> bool:
        return isinstance(value, int | float) and self.low <= value <= self.high

    def __repr__(self) -> str:
        return f"{self.low:g}" if self.low == self.high else f"{self.low:g} to {self.high:g}"


def expect(value: Any, kind: Any, name: str) -> Any:
    """Return the value if it is a `kind`."""
    if value is None:
        raise Unexpected(f"None instead of {name}", "A return may be missing.")
    if not isinstance(value, kind):
        raise Unexpected(_kind_of(value), f"The task asks for {name} there.")
    return value


def _kind_of(value: Any) -> str:
    tf: Any = sys.modules.get("tensorflow")
    if tf and isinstance(value, tf.data.Dataset):  # its class has a name such as _MapDataset
        return "a dataset"
    return "a tensor" if tf and tf.is_tensor(value) else f"a value of type {type(value).__name__}"


def plain(value: Any) -> Any:
    """Tensors become arrays, datasets become lists, and an Example becomes a dict."""
    tf: Any = sys.modules.get("tensorflow")  # an exercise that needs none should not wait for it
    if isinstance(value, Iterator) or (tf and isinstance(value, tf.data.Dataset)):
        elements = list(itertools.islice(value, MOST_ELEMENTS + 1))
        if len(elements) > MOST_ELEMENTS:
            raise Unexpected(f"a dataset that had not ended after {MOST_ELEMENTS:,} elements")
        value = elements
    if tf and isinstance(value, tf.train.Example):
        kinds = {key: f.WhichOneof("kind") for key, f in sorted(value.features.feature.items())}
        return {
            key: {kind: list(getattr(value.features.feature[key], kind).value)} if kind else {}
            for key, kind in kinds.items()
        }
    if tf and isinstance(value, tf.Tensor | tf.Variable):
        return np.asarray(value.numpy(), dtype=object if value.dtype == tf.string else None)
    if isinstance(value, np.generic):
        return np.asarray(value)
    if isinstance(value, Mapping):
        items = {key: plain(item) for key, item in value.items()}
        return Facts(items) if isinstance(value, Facts) else items
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(plain, value))
    return value


@dataclass(frozen=True)
class Difference:
    """The first place at which two values differ, what each holds there, and how to say it."""

    where: str
    expected: Any
    got: Any
    complaint: str

    def __str__(self) -> str:
        return f"{self.where} {self.complaint}"


def difference(expected: Any, got: Any, where: str = "the result") -> Difference | None:
    """Compare two plain values. Nothing is broadcast or cast."""
    if isinstance(got, np.ndarray) and not isinstance(expected, np.ndarray):
        got = got.tolist()  # where Python values are expected, an array's values will do
    if complaint := _complaint(expected, got):
        return Difference(where, expected, got, complaint)
    if isinstance(expected, Facts):
        parts = [(expected[key], got[key], f'"{key}"') for key in expected]
    elif isinstance(expected, dict):
        parts = [(expected[key], got[key], f"{where}[{key!r}]") for key in expected]
    elif isinstance(expected, list | tuple):
        parts = [(expected[i], got[i], f"{where}[{i}]") for i in range(len(got))]
    else:
        parts = []
    return next(filter(None, itertools.starmap(difference, parts)), None)


def _complaint(expected: Any, got: Any) -> str:
    """How two values differ, without looking into a dict's or a list's items."""
    if isinstance(expected, np.ndarray):
        return _array_complaint(expected, got)
    if isinstance(expected, dict) and isinstance(got, dict):
        extra = not isinstance(expected, Facts) and got.keys() - expected.keys()
        if extra or expected.keys() - got.keys():
            return f"has the keys {list(got)}, not {list(expected)}"
        return ""
    if isinstance(expected, list | tuple) and isinstance(got, list | tuple):
        return "" if len(got) == len(expected) else f"has length {len(got)}, not {len(expected)}"
    if isinstance(expected, Between):
        same = got in expected
    elif type(expected) is type(got):
        same = close(expected, got) if type(got) is float else expected == got
    elif str in (type(expected), type(got)):
        same = False
    else:
        return f"has type {type(got).__name__}, not {type(expected).__name__}"
    return "" if same else f"is {render(got)}, not {render(expected)}"


def close(expected: Any, got: Any) -> bool:
    """Whether numbers agree to about four decimal places."""
    return bool(np.allclose(got, expected, rtol=1e-5, atol=1e-4, equal_nan=True))


def _array_complaint(expected: np.ndarray, got: Any) -> str:
    if not isinstance(got, np.ndarray):
        return f"is a {type(got).__name__}, not a dense tensor"
    if got.shape != expected.shape:
        return f"has shape {got.shape}, not {expected.shape}"
    if got.dtype != expected.dtype:
        return f"has dtype {dtype_name(got)}, not {dtype_name(expected)}"
    same = close(expected, got) if got.dtype.kind == "f" else np.array_equal(expected, got)
    return "" if same else "has the right shape and dtype, but other values"


def dtype_name(array: np.ndarray) -> str:
    return "string" if array.dtype == object else str(array.dtype)


def render(value: Any) -> str:
    """A short text for a plain value, with the dtype and shape of every array."""
    if isinstance(value, Facts):
        return "\n".join(f"{key}: {render(item)}" for key, item in value.items())
    if isinstance(value, np.ndarray):
        numbers = np.array2string(value, separator=", ", precision=3, threshold=30, edgeitems=2)
        text = f"{dtype_name(value)}{list(value.shape)} {' '.join(numbers.split())}"
    elif isinstance(value, dict):
        text = "{" + ", ".join(f"{key!r}: {render(item)}" for key, item in value.items()) + "}"
    elif isinstance(value, list | tuple):
        ends = "[]" if isinstance(value, list) else "()"
        text = ends[0] + ", ".join(map(render, value)) + ends[1]
    else:
        text = repr(value)
    return text if len(text) <= 400 else text[:400] + " ..."
