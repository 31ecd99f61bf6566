"""`convert`, with pieces of a few rows, against the same table read and written whole."""

import datetime as dt
import gzip
import json
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from pyarrow import parquet

from tfrecord_course import records, tables
from tfrecord_course.tables import _delimited, _job, _typed


def put(path, content):
    path.parent.mkdir(exist_ok=True)
    if isinstance(content, dict):
        parquet.write_table(pa.table(content), path, row_group_size=4)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def in_pieces(source, out, size=64, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_job, "PIECE_BYTES", size)
        patch.setattr(_delimited, "_COLUMN_BYTES", 0)
        patch.setattr(_typed, "_MOST_ROWS", 3)
        return tables.convert(source, out, **options)


def assert_same_output(folder, content, size=64, source=None, **options):
    """Return the table, once the shards, manifests, accounts and notes have proved equal."""
    path = put(folder / "table", content)
    frame = tables.read_table(path, **options)
    expected = tables.write_table(frame, folder / "whole", shard_bytes=999)
    account = in_pieces(source or path, folder / "out", size, shard_bytes=999, **options)
    assert_frame_equal(account, expected)
    if not source:
        assert account.attrs["notes"] == frame.attrs["notes"]
    manifests = [json.loads((folder / d / "manifest.json").read_text()) for d in ("out", "whole")]
    assert manifests[0] == manifests[1]  # with each shard's SHA-256
    assert_frame_equal(tables.read_back(folder / "out"), frame, check_exact=True)
    return frame


def rows(*cells):
    return "n;a\n" + "".join(f"x;{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("usual", "last", "first", "dtype"),
    [
        ("7", "seven", "7", "text"),
        ("7", "007", "7", "text"),
        ("7", "", 7, "Int64"),
        ("7", "NA", 7, "Int64"),
        ("7", 2**63, 7, "uint64"),
        ("-7", 2**63, "-7", "text"),
        ("7", "0.5", 7.0, "float64"),
        ("0.5", "0.1", 0.5, "float64"),
        ("0.5", "0.12345678901234567890123", "0.5", "text"),
        ("1.234", "0,5", 1234.0, "float64"),
        ("true", "", True, "boolean"),
        ("", "true", pd.NA, "boolean"),
        ("c", " b ", "c", "text"),
        ("7", " 8 ", 7, "int64"),
        ("01/02/2024", "13/02/2024", pd.Timestamp(2024, 2, 1), "datetime64[us]"),
        ("01/02/2024", "02/13/2024", pd.Timestamp(2024, 1, 2), "datetime64[us]"),
        ("2024-01-02", "2024-01-02 00:00:00.1234567", pd.Timestamp(2024, 1, 2), "datetime64[ns]"),
        ("2024-01-02", "2024-02-30", "2024-01-02", "text"),
    ],
)
def test_the_last_row_decides_for_all(tmp_path, usual, last, first, dtype):
    column = assert_same_output(tmp_path, rows(*[usual] * 60, last))["a"]
    assert column[0] is first or column[0] == first
    assert str(column.dtype) == (str(pd.Series(["x"]).dtype) if dtype == "text" else dtype)


NUMBERS = "".join(f"r{n},{n * n}\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        (f"a,b\n{NUMBERS}a,b\n{NUMBERS}", {}, "Row 42 repeats"),
        (f"a,b\n{NUMBERS}short\n{NUMBERS}short\n", {"short_rows": True}, ""),
        (f"a,b,\n{NUMBERS}z,1,late\n", {}, "Column 3 has no name"),
        (f"{NUMBERS}z,1,late\n{NUMBERS}", {"header": 0}, ""),
        (f"{NUMBERS}a,b\n{NUMBERS}", {"header": 41, "skip": [70]}, "1 empty or skipped"),
        (f'a,b\n{NUMBERS}"z,1\n{NUMBERS}'.replace(",", "\t"), {}, "Row 42 has a quotation"),
        ("a, b\n" + '1, "x,  y\n z, w, v"\n' * 30, {}, ""),
        (f"a,b\n{NUMBERS}Müller de Besançon,1\n".encode("cp1252"), {"encoding": "cp1252"}, ""),
        (f"a,b\n{NUMBERS}Москва,1\n".encode("utf-16-le"), {}, ""),
        (gzip.compress(f"a,b\n{NUMBERS}".encode()), {"missing": [4], "text": "a"}, ""),
        ("a,b\n", {}, ""),
    ],
    ids=range(11),
)
def test_odd_rows_in_any_piece(tmp_path, content, options, said):
    notes = assert_same_output(tmp_path, content, **options).attrs["notes"]
    assert re.search(said, " ".join(notes))


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    texts=st.lists(st.text('a,"\r\né東', max_size=30), min_size=1, max_size=9),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    size=st.integers(20, 60),
)
def test_a_piece_may_end_anywhere(tmp_path_factory, texts, ending, size):
    texts = [f"x{text}x" for text in texts]
    quoted = ['k,"' + text.replace('"', '""') + '"' for text in texts]
    content = ending.join(["key,t", *quoted])
    options = {"separator": ",", "encoding": "utf-8", "quotes": True}
    frame = assert_same_output(tmp_path_factory.mktemp("t"), content, size, **options)
    assert frame["t"].tolist() == texts


def test_json_keys_and_types_that_come_late(tmp_path):
    usual = '{"n": 1, "v": [], "box": null, "at": "2024-01-01", "w": [1, 2]}\n'
    last = '{"n": 0.1, "v": [0.5], "box": {"left": 3}, "new": true, "w": [0.1, 2]}'
    frame = assert_same_output(tmp_path, usual * 9 + last)
    assert list(frame) == ["n", "v", "box.left", "at", "w", "new"]
    assert frame["w"][9] == [0.1, 2]


def test_parquet_of_every_kind(tmp_path):
    def late(value, kind=None, usual=None):
        return pa.array([usual] * 9 + [value], kind)

    images = np.arange(60, dtype="uint8").reshape(10, 2, 3)
    columns = {
        "small": late(None, pa.int8(), 1),
        "huge": late(2**63, pa.uint64(), 1),
        "nan": late(np.nan, pa.float32(), 0.5),
        "day": late(dt.date(2024, 3, 1)),
        "moment": late(dt.datetime(2024, 3, 1), pa.timestamp("ms", "Asia/Tokyo")),
        "price": late(Decimal("1.10")),
        "blob": late(None, usual=b"\0"),
        "nothing": late(None),
        "kind": pa.chunked_array([pa.array([w] * 5).dictionary_encode() for w in ("dog", "cat")]),
        "numbers": late([1, 2], usual=[]),
        "floats": late([0.1, np.inf], pa.list_(pa.float64(), 2), [0.5, 1]),
        "words": late(["a"]),
        "grid": late(None, usual=[[1, 2], [3, 4]]),
        "image": pa.FixedShapeTensorArray.from_numpy_ndarray(images),
    }
    frame = assert_same_output(tmp_path, columns)
    np.testing.assert_array_equal(np.stack(frame["image"]), images, strict=True)
    assert frame["grid"][0] == [[1, 2], [3, 4]]


@pytest.mark.parametrize("source", ["in", "in/*.csv", ["in/1.csv", "in/2.csv", "in/3.csv", "in"]])
def test_several_files_are_one_table(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    put(tmp_path / "in/1.csv", "a,b\n1,01/02/2024\n")
    put(tmp_path / "in/2.csv", "a,b\n")
    put(tmp_path / "in/3.csv", "Title\n\nb,a\n13/02/2024,007\n")
    put(tmp_path / "in/_SUCCESS", "")
    assert_same_output(tmp_path, "a,b\n1,01/02/2024\n007,13/02/2024\n", source=source)
    assert re.search("Row 4 of in.3.csv", str(tables.convert(source, "out").attrs["notes"]))


def test_files_of_narrower_types_are_widened(tmp_path):
    put(tmp_path / "in/1", {"a": pa.array([1], pa.int32()), "b": [None]})
    put(tmp_path / "in/2", '{"a": 9999999999, "b": "x"}\n')
    assert_same_output(tmp_path, {"a": [1, 9999999999], "b": [None, "x"]}, source=tmp_path / "in")


@pytest.mark.parametrize(
    ("one", "two", "cause"),
    [
        ("a,b\n1,2\n", "a,c\n1,2\n", "one has a column 'b', and .*two has none"),
        ("a,b\n1,2\n", "a,b,c\n1,2,3\n", "two has a column 'c', and .*one has none"),
        ("a,b\n1,1.234\n", "a;b\n1;0,5\n", "one and .*two differ in their separator"),
        ("a,b\n1,2\n", "a,b\n1,2\n1,2,3\n1,2\n", "two: Row 3 has 3 cells"),
        ("a\n1\n", {"a": [1]}, "one and .*two states its types"),
        ({"a": [1]}, {"a": ["x"]}, "'a' holds int64 in .*one, but string in .*two"),
        ({"a": [0.5]}, {"a": [2**60 + 1]}, "'a' holds double in .*one.*two would change"),
        ({"a": [[1]]}, {"a": [[1], [None]]}, "Row 2 of .*two, column 'a'"),
        ({"a": [[[1, 2]]]}, {"a": [[[1], [2]]]}, r"Row 1 of .*two, column 'a'.*shape \(1, 2\)"),
    ],
    ids=range(9),
)
def test_files_that_disagree_are_refused_and_earlier_output_stays(tmp_path, one, two, cause):
    tables.write_table(pd.DataFrame({"old": [1]}), tmp_path / "out")
    with pytest.raises(ValueError, match=cause):
        tables.convert([put(tmp_path / "one", one), put(tmp_path / "two", two)], tmp_path / "out")
    assert list(tables.read_back(tmp_path / "out")) == ["old"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f'a,b\n{NUMBERS}"z,1\n{NUMBERS}', "Row 42 has a quotation mark"),
        (f"a,b\n{NUMBERS}Total,1\n", "Row 42.*total.*skip="),
        (f"a,b\n{NUMBERS}short\n{NUMBERS}", "Row 42 has 1 cell"),
        (f'a,b\n{NUMBERS}"y,1\n{NUMBERS}z",2\n', "row 42, quotation marks"),
        (f"a,b\néééé,1\n{NUMBERS}".encode() + b"\xe9,1\n", "Line 43 is not valid UTF-8"),
        ('{"a": 1}\n' * 30 + '{"a": "x"}\n', "one type for each key"),
    ],
    ids=range(6),
)
def test_a_fault_in_a_late_piece_leaves_nothing(tmp_path, content, cause):
    with pytest.raises(ValueError, match=f"table: .*{cause}"):
        in_pieces(put(tmp_path / "table", content), tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == []


def test_the_limits_on_memory_do_not_bound_the_table(tmp_path):
    path = put(tmp_path / "table", f"a,b\n{NUMBERS}")
    in_pieces(path, tmp_path / "out", max_bytes=100, max_cells=30, compression="GZIP")
    assert records.verify(tmp_path / "out") == 40


@pytest.mark.parametrize("source", ["run=1/d", "run=1/d/**/*.parquet"])
def test_a_partitions_folder_gives_its_column(tmp_path, source):
    frame = pd.DataFrame({"x": [1, 2, 3], "year": [2023, 2024, 2024], "kind": ["a/b", "c", None]})
    frame.to_parquet(tmp_path / "run=1/d", partition_cols=["year", "kind"])
    (tmp_path / "run=1/d/_temporary").mkdir()
    put(tmp_path / "run=1/d/_temporary/part-0.parquet", {"x": [9]})
    notes = tables.convert(tmp_path / source, tmp_path / "out").attrs["notes"]
    assert_frame_equal(
        tables.read_back(tmp_path / "out").sort_values("x", ignore_index=True), frame
    )
    assert "_temporary" in notes[0]


def test_the_output_may_lie_among_the_tables(tmp_path):
    for name in "12":
        put(tmp_path / name, f"a\n{name}\n")
        tables.convert(tmp_path, tmp_path / "out")
    assert tables.read_back(tmp_path / "out")["a"].tolist() == [1, 2]
