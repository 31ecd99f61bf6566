"""Serialise Examples a column at a time, with Arrow joining the bytes.

An Example nests fields, each a tag, a length and a body. All the tags and lengths in front of a
feature's values depend only on their size, so they are worked out once for each size.
"""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_KINDS = {"string": b"\x0a", "float32": b"\x12", "int64": b"\x1a"}
_NOTHING = pa.scalar(b"", pa.large_binary())


def feature(name: str, dtype: str, values: Any, counts: Any, gaps: Any) -> list[Any]:
    """The pieces of one feature in each row.

    `values` are all the rows' values end to end. `counts` says how many each row has, or is None
    if every row has one. Rows marked in `gaps` have no values, and the feature is left out.
    """
    if dtype == "string":
        body = values if counts is None else _join([_for_size(_sizes(values), _item), values])
    else:
        body = _varints(values) if dtype == "int64" else fixed_width(values.astype("<f4"))
    if counts is not None:
        offsets = np.concatenate([[0], np.cumsum(counts)])
        body = pc.binary_join(pa.LargeListArray.from_arrays(offsets, body), _NOTHING)
    key = _item(len(name.encode())) + name.encode()

    def prefix(size: int) -> bytes:
        # Numbers are packed into one field, as is a lone string. Listed strings have theirs.
        bare = counts is not None and (dtype == "string" or not size)
        head = b"" if bare else _item(size)
        head = _KINDS[dtype] + _varint(len(head) + size) + head
        head = key + b"\x12" + _varint(len(head) + size) + head
        return _item(len(head) + size) + head

    pieces = [_for_size(_sizes(body), prefix), body]
    if gaps.any():
        return [_join(pieces).take(pa.array(np.cumsum(~gaps) - 1, mask=gaps)).fill_null(b"")]
    return pieces


def examples(pieces: list[Any]) -> list[bytes]:
    """One serialised Example for each row, from the pieces of all its features."""
    merged = []
    for even, group in groupby(pieces, lambda piece: np.ptp(_sizes(piece)) == 0):
        run = list(group)
        merged += [_side_by_side(run)] if even and len(run) > 1 else run
    joined = _join([_for_size(sum(map(_sizes, merged)), _item), *merged])
    return joined.to_numpy(zero_copy_only=False).tolist()


def fixed_width(values: np.ndarray) -> Any:
    """The raw bytes of each number."""
    return _binary(values.tobytes(), np.full(len(values), values.itemsize))


def _side_by_side(pieces: list[Any]) -> Any:
    """`_join` for pieces that are each of one size in every row, which NumPy does sooner."""
    rows, blocks = len(pieces[0]), []
    for piece in pieces:
        data, offsets = np.frombuffer(piece.buffers()[2] or b"", np.uint8), _offsets(piece)
        blocks.append(data[offsets[0] : offsets[-1]].reshape(rows, -1))
    block = np.hstack(blocks)
    return _binary(block.ravel(), np.full(rows, block.shape[1]))


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _item(size: int) -> bytes:
    return b"\x0a" + _varint(size)


def _varints(values: np.ndarray) -> Any:
    rest: np.ndarray = values.view(np.uint64)
    width = len(_varint(int(rest.max(initial=0))))
    digits = np.empty((len(rest), width), np.uint8)
    sizes = np.ones(len(rest), np.uint8)
    for place in range(width):
        more = rest > 127
        digits[:, place] = rest.astype(np.uint8) & 127 | more.view(np.uint8) << 7
        sizes += more
        rest = rest >> 7
    if sizes.min(initial=width) < width:
        digits = digits[np.arange(width, dtype=np.uint8) < sizes[:, None]]
    return _binary(digits.ravel(), sizes)


def _binary(data: Any, sizes: np.ndarray) -> Any:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, dtype=np.int64, out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(sizes), buffers)


def _offsets(array: Any) -> np.ndarray:
    return np.frombuffer(array.buffers()[1], np.int64, len(array) + 1, 8 * array.offset)


def _sizes(array: Any) -> np.ndarray:
    return np.diff(_offsets(array)) if len(array) else np.empty(0, np.int64)


def _for_size(sizes: Any, make: Callable[[int], bytes]) -> Any:
    low, high = (sizes.min(), sizes.max()) if len(sizes) else (0, 0)
    if low == high:
        return _binary((one := make(int(low))) * len(sizes), np.full(len(sizes), len(one)))
    near = high - low < 20  # so it is quicker to make them all than to find which occur
    codes, distinct = (sizes - low, np.arange(low, high + 1)) if near else pd.factorize(sizes)
    return pa.array([make(size) for size in distinct.tolist()], pa.large_binary()).take(codes)


def _join(pieces: list[Any]) -> Any:
    return pc.binary_join_element_wise(*pieces, _NOTHING)
