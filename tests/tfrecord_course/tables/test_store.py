import base64
import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from tfrecord_course import records, tables
from utils import samples

INT64 = st.integers(-(2**63), 2**63 - 1)
UINT64 = st.integers(0, 2**64 - 1)
FLOATS = st.floats(allow_nan=False)
MOMENTS = st.datetimes(dt.datetime(1900, 1, 1), dt.datetime(2200, 1, 1))
KINDS = [
    ("bool", st.booleans()),
    ("int8", st.integers(-128, 127)),
    ("int64", INT64),
    ("uint64", UINT64),
    ("float16", st.floats(width=16)),
    ("float32", st.floats(width=32)),
    ("float64", st.floats()),
    *(
        (dtype, st.none() | values)
        for dtype, values in [
            ("boolean", st.booleans()),
            ("Int64", INT64),
            ("UInt64", UINT64),
            ("Float64", FLOATS),
            ("int64[pyarrow]", INT64),
            ("str", st.text() | st.text("é\0", min_size=130)),
            ("string", st.text()),
            ("category", st.sampled_from(["", "low", "high"])),
            ("datetime64[ns]", MOMENTS),
            ("datetime64[us, Asia/Tokyo]", MOMENTS.map(lambda m: m.replace(tzinfo=dt.UTC))),
            ("timedelta64[us]", st.timedeltas(dt.timedelta(-9999), dt.timedelta(9999))),
            *(
                (object, objects)
                for objects in [
                    *(st.booleans(), INT64, UINT64, FLOATS, st.text(), st.binary()),
                    *(
                        st.dates(),
                        st.times().map(lambda time: time.replace(fold=0)),
                        st.decimals(allow_nan=False),
                        MOMENTS.map(pd.Timestamp),
                    ),
                    *map(st.lists, [INT64, UINT64, FLOATS, st.text(), st.binary(), st.dates()]),
                    st.lists(st.booleans()).map(tuple),
                    st.lists(st.floats(width=32)).map(lambda v: np.array(v, "float32")),
                ]
            ),
        ]
    ),
]


def assert_round_trip(frame, folder, **options):
    tables.write_table(frame, folder, like=False, **options)
    back = tables.read_back(folder)
    assert_frame_equal(back, frame, check_exact=True)
    for name in frame:  # the comparison above is lenient about -0.0, tuples and lists of floats
        assert repr(back[name].tolist()) == repr(frame[name].tolist())


@pytest.mark.parametrize(("dtype", "values"), KINDS, ids=[str(dtype) for dtype, _ in KINDS])
@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_every_kind_of_column_comes_back(tmp_path_factory, dtype, values, data):
    cells = data.draw(st.lists(values, max_size=6))
    frame = pd.DataFrame({"a": pd.Series(cells, dtype=dtype), "a_missing": range(len(cells))})
    assert_round_trip(frame, tmp_path_factory.mktemp("t"))


PLAIN = pd.DataFrame({"a": [1, 2, 3], "b": ["x", "y", "z"]})


@pytest.mark.parametrize(
    "frame",
    [
        samples.penguins(raw=True),
        PLAIN.iloc[[2, 0]],
        PLAIN.set_index("b"),
        PLAIN.set_index(["b", "a"], drop=False),
        pd.DataFrame(np.eye(2)),
        PLAIN.set_index(pd.date_range("2024-01-01", periods=3)).rename_axis(columns="kind"),
        PLAIN.astype("string[python]"),
        pd.concat([PLAIN, PLAIN], ignore_index=True),
        pd.DataFrame({"n" * 200: [1], "이름/é": [2]}),
        pd.DataFrame({"a": pd.Categorical([3, None, 1], categories=[3, 2, 1], ordered=True)}),
        pd.DataFrame({"a": pd.Series(["x", np.nan], dtype=object)}),
        pd.DataFrame({"a": pd.to_datetime(["2024-01-01T00:00+05:30", None])}),
        pd.DataFrame({"a": pd.Series(["x", None], dtype=pd.ArrowDtype(pa.string()))}),
        pd.DataFrame({"a": [np.array(["x", "yz"]), np.array(["w"])]}),
        pd.DataFrame({"a": [Decimal("1.10"), Decimal("-0")]}),
    ],
)
def test_indexes_names_and_odd_frames_come_back(tmp_path, frame):
    assert_round_trip(frame, tmp_path)


def test_a_table_of_many_runs_and_shards(tmp_path):
    rng = np.random.default_rng(0)
    numbers = pd.Series(rng.integers(0, 5, 30_000))
    frame = pd.DataFrame(
        {
            "gaps": numbers.astype("Int64").mask(numbers == 1),
            "lists": [None if n == 2 else list(range(i, i + n)) for i, n in enumerate(numbers)],
            "text": numbers.map(lambda n: "x" * 50 * n),
        }
    )
    assert_round_trip(frame, tmp_path, compression="GZIP", shard_bytes=1_000_000)
    assert len(list(tmp_path.glob("*.tfrecord"))) > 4


def test_floats_are_narrowed_only_when_they_survive(tmp_path):
    frame = pd.DataFrame(
        {"halves": [0.5, np.nan], "seconds": [1_710_001_801.0, 0], "huge": [1e300, 0]}
    )
    report = tables.write_table(frame, tmp_path / "out")
    assert report["stored as"].tolist() == ["FloatList", "Int64List", "BytesList", "BytesList"]
    assert "1710001801.0" in report.loc["seconds", "why"]


@pytest.mark.parametrize(
    "cells",
    [
        [1, 2, 2**64],
        [-1, 0, 2**63],
        [0.5, 1.5, 2**53 + 1],
        [1, 2, "3"],
        [1, 2, True],
        ["a", None, {"b": 1}],
        ["a", "b", "\ud800"],
        [[1], [], [2, None]],
        [[1], [2, 3], [[4]]],
        [[1], None, 2],
        [[1], [2], np.eye(2)],
        [dt.datetime(2024, 1, 1), None, dt.datetime(2024, 1, 1, tzinfo=dt.UTC)],
    ],
    ids=range(12),
)
def test_a_value_that_cannot_be_stored_names_its_place(tmp_path, cells):
    frame = pd.DataFrame({"ok": 1, "odd": pd.Series(cells, ["p", "q", "r"], object)})
    with pytest.raises(ValueError, match="Row 'r', column 'odd': "):
        tables.write_table(frame, tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (pd.DataFrame({"a": [1j]}), "column 'a'.*complex"),
        (pd.DataFrame({"a": pd.cut([1, 2], 2)}), r"column 'a'.*astype\(str\)"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "Two columns"),
        (pd.DataFrame(), "no columns"),
    ],
)
def test_a_table_that_cannot_be_stored(tmp_path, frame, cause):
    with pytest.raises(ValueError, match=cause):
        tables.write_table(frame, tmp_path / "out")


MIXED = pd.DataFrame(
    {
        "count": pd.array([0, None, 7], "Int64"),
        "note": ["", None, "é"],
        "price": [0.1, np.nan, 2.0],
        "big": np.array([2**64 - 1, 0, 1], "uint64"),
        "series": [[0.1, 0.2], None, []],
    }
)


def test_load_restores_values_and_flags_gaps(tmp_path):
    tables.write_table(MIXED, tmp_path / "run[1]")
    (batch,) = records.load(tmp_path / "run[1]", 8)
    assert batch.pop("series").to_list() == [[0.1, 0.2], [], []]
    assert {name: tensor.numpy().tolist() for name, tensor in batch.items()} == {
        "count": [0, 0, 7],
        "note": [b"", b"", "é".encode()],
        "price": [0.1, 0.0, 2.0],
        "big": [2**64 - 1, 0, 1],
        **{f"{name}_missing": [0, 1, 0] for name in ("count", "note", "price", "series")},
    }


def test_load_keeps_order_or_shuffles_and_notices_damage(tmp_path):
    tables.write_table(pd.DataFrame({"n": range(5000)}), tmp_path / "out", shard_bytes=40_000)

    def epoch(dataset):
        return tf.concat([batch["n"] for batch in dataset], 0).numpy().tolist()

    assert epoch(records.load(tmp_path / "out", 64)) == list(range(5000))
    assert [len(batch["n"]) for batch in records.load(tmp_path / "out", 300)] == [300] * 16 + [200]
    shuffled = records.load(tmp_path / "out", 64, shuffle=50, seed=1)
    first, second = epoch(shuffled), epoch(shuffled)
    assert first != second
    assert sorted(first) == sorted(second) == list(range(5000))
    assert len(shuffled) == 79
    with pytest.raises(ValueError, match="size of a buffer"):
        records.load(tmp_path / "out", 64, shuffle=True)
    next(tmp_path.glob("out/*.tfrecord")).write_bytes(b"")
    with pytest.raises(records.RecordError, match="size differs"):
        records.load(tmp_path / "out", 64)


# Frozen: this is a folder in format 1, which every later release must open.
FORMAT_1_TABLE = pd.DataFrame(
    {
        "bool": [True, False],
        "u64": np.array([2**64 - 1, 0], "uint64"),
        "f32": [0.5, -2.0],
        "f64": [0.1, np.nan],
        "text": pd.Categorical(["é", ""]),
        "bytes": [b"\0", None],
        "moment": pd.DatetimeIndex(["2024-03-01 09:30"] * 2, tz="Europe/Oslo").as_unit("ms"),
        "span": pd.to_timedelta([1, -1], "s").as_unit("s"),
        "date": [dt.date(1969, 12, 31)] * 2,
        "time": [dt.time(9, 30)] * 2,
        "decimal": [Decimal("1.10")] * 2,
        "list": [[1, -1], []],
    },
    index=[7, 3],
)
FORMAT_1_SHARD = """
H4sIAAAAAAAAA9NjZACDw9LHN3CtZuLi5WJJys/PEWKVYuZiZOQS5WIuNTMR4pPi4eL6DwOMXPxczGnGRkIcQmxcLEDN9lzC
QAGgOqAqLo5ZM0Fgpz2XCBc3UDA+N7O4ODMvHWIkAxcfF0tJakUJSCsX0+GVQD5rUmVJarEQKxdYXoyLF8xH1yfCxZabn5ua
VyLEJcXBxXbgXufJ+4Yg9xYXJObB3CvGxZKSWJKK4WARoKWZuakQBxpYWhkbWBkYAF3NnpKanJmbmCMENJGLxVDP0IBLnIsl
J7O4RIhfipeLmxHJDKBDM/NSUisgdrE/WabO/AsSeAwCD/3mcn1nRA09Bi4eSOhBeWiBdgBr+DACNUHCBxg6XLhCgxFHaIhB
QwPd+1QIFi5osDBJMaCFBPNVZ7Y4AIN71hRIAgAA
"""
FORMAT_1_MANIFEST = r"""
{"format": "tfrecord-course", "version": 1, "records": 2, "compression": "GZIP", "shards":
[{"name": "part-00000-of-00001.tfrecord", "records": 2, "bytes": 318, "sha256":
"f566e4fb89035c87a89203dc43e1faa8368f4d716e8b3338c776fa2cd6f92c3a"}], "schema": {"kind": "table",
"features": {"bool": {"dtype": "int64", "shape": []}, "u64": {"dtype": "int64", "shape": [],
"decode": "uint64"}, "f32": {"dtype": "float32", "shape": []}, "f64": {"dtype": "string", "shape":
[], "default": "\u0000\u0000\u0000\u0000\u0000\u0000\u0000\u0000", "decode": "float64"},
"f64_missing": {"dtype": "int64", "shape": []}, "text": {"dtype": "string", "shape": []}, "bytes":
{"dtype": "string", "shape": [], "default": ""}, "bytes_missing": {"dtype": "int64", "shape": []},
"moment": {"dtype": "int64", "shape": []}, "span": {"dtype": "int64", "shape": []}, "date":
{"dtype": "int64", "shape": []}, "time": {"dtype": "string", "shape": []}, "decimal": {"dtype":
"string", "shape": []}, "list": {"dtype": "int64", "shape": null}, "index": {"dtype": "int64",
"shape": []}}, "columns": [{"name": "bool", "feature": "bool", "dtype": "bool", "encoding":
"bool"}, {"name": "u64", "feature": "u64", "dtype": "uint64", "encoding": "uint64"}, {"name":
"f32", "feature": "f32", "dtype": "float64", "encoding": "float32"}, {"name": "f64", "feature":
"f64", "dtype": "float64", "encoding": "float64", "missing": "f64_missing"}, {"name": "text",
"feature": "text", "dtype": {"categories": ["", "\u00e9"], "of": "str", "ordered": false},
"encoding": "text"}, {"name": "bytes", "feature": "bytes", "dtype": "object", "gap": "None",
"encoding": "bytes", "missing": "bytes_missing"}, {"name": "moment", "feature": "moment", "dtype":
"datetime64[ms, Europe/Oslo]", "encoding": "datetime", "unit": "ms", "zone": "Europe/Oslo"},
{"name": "span", "feature": "span", "dtype": "timedelta64[s]", "encoding": "timedelta", "unit":
"s"}, {"name": "date", "feature": "date", "dtype": "object", "encoding": "date"}, {"name": "time",
"feature": "time", "dtype": "object", "encoding": "time"}, {"name": "decimal", "feature":
"decimal", "dtype": "object", "encoding": "decimal"}, {"name": "list", "feature": "list", "dtype":
"object", "list": "list", "encoding": "int"}, {"name": null, "feature": "index", "index": true,
"dtype": "int64", "encoding": "int"}]}}
"""


def test_format_1_still_opens(tmp_path):
    (tmp_path / "part-00000-of-00001.tfrecord").write_bytes(base64.b64decode(FORMAT_1_SHARD))
    (tmp_path / "manifest.json").write_text(FORMAT_1_MANIFEST)
    assert records.verify(tmp_path) == 2
    assert_frame_equal(tables.read_back(tmp_path), FORMAT_1_TABLE, check_exact=True)
    (batch,) = records.load(tmp_path, 2)
    assert batch["f64"].numpy().tolist() == [0.1, 0.0]
    assert batch["f64_missing"].numpy().tolist() == [0, 1]
    assert batch["u64"].numpy().tolist() == [2**64 - 1, 0]


def test_a_newer_format_is_neither_read_nor_replaced(tmp_path):
    tables.write_table(PLAIN, tmp_path, like=False)
    manifest = tmp_path / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 2}))
    for use in (
        tables.read_back,
        lambda out: records.load(out, 1),
        lambda out: tables.write_table(PLAIN, out),
    ):
        with pytest.raises(records.RecordError, match="version 2.*Upgrade"):
            use(tmp_path)
