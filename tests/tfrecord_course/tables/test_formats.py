"""Parquet and JSON Lines, the limits on every format, and the progress bar."""

import datetime as dt
import gzip

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from pyarrow import parquet

from tfrecord_course import tables

pytestmark = pytest.mark.filterwarnings("error")

LINES = (
    '{"id": 12345678901234567, "zip": "01234", "at": "2024-01-01T05:30:00+05:30", "v": [1, 2]}\n'
    '{"zip": "", "v": [], "box": {"left": 0.5, "seen": true}}\n'
)


def put(folder, content):
    (folder / "t").write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "t"


@pytest.mark.parametrize(
    "content",
    [LINES, "\ufeff" + LINES.replace("\n", "\r\n\r\n"), gzip.compress(LINES.encode())],
    ids=["plain", "Windows", "gzip"],
)
def test_json_lines_keep_their_values_through_records(tmp_path, content):
    frame = tables.read_table(put(tmp_path, content))
    assert frame.astype(object).where(frame.notna(), None).to_dict("list") == {
        "id": [12345678901234567, None],
        "zip": ["01234", ""],
        "at": ["2024-01-01T05:30:00+05:30", None],
        "v": [[1, 2], []],
        "box.left": [None, 0.5],
        "box.seen": [None, True],
    }
    tables.write_table(frame, tmp_path / "out")
    assert_frame_equal(tables.read_back(tmp_path / "out"), frame, check_exact=True)


@pytest.mark.parametrize(
    ("first", "second"), [("0.5", 12345678901234567), (1, 2**64 - 1), ([[0.5]], [[2**60 + 1]])]
)
def test_a_json_number_is_never_rounded(tmp_path, first, second):
    with pytest.raises(ValueError, match="Line 2, column 'a': .*would be rounded"):
        tables.read_table(put(tmp_path, f'{{"a": {first}}}\n{{"a": {second}}}\n'))


def test_large_json_floats_beside_long_ids(tmp_path):
    frame = tables.read_table(put(tmp_path, '{"a": 6.02e23, "id": 12345678901234567}\n'))
    assert frame.to_dict("list") == {"a": [6.02e23], "id": [12345678901234567]}


def test_json_past_a_limit_is_refused_before_its_end_is_parsed(tmp_path):
    lines = "".join(f'{{"key{n}": 1}}\n' for n in range(50_000)) + "not JSON\n"
    with pytest.raises(ValueError, match="raise max_cells="):
        tables.read_table(put(tmp_path, lines))


def test_parquet_keeps_its_types_through_records(tmp_path):
    columns = {
        "id": [2**60 + 1, None],
        "f": pa.array([0.5, -999], pa.float32()),
        "day": [dt.date(2024, 3, 1), None],
        "kind": pa.array(["cat", "?"]).dictionary_encode(),
        "v": [["a"], None],
    }
    parquet.write_table(pa.table(columns), tmp_path / "t")
    frame = tables.read_table(tmp_path / "t", missing=[-999, "?"])
    assert frame.dtypes.astype(str).tolist() == ["Int64", "float32", "object", "category", "object"]
    assert frame.iloc[0].tolist() == [2**60 + 1, 0.5, dt.date(2024, 3, 1), "cat", ["a"]]
    assert frame.iloc[1].isna().all()
    tables.write_table(frame, tmp_path / "out")
    assert_frame_equal(tables.read_back(tmp_path / "out"), frame, check_exact=True)
    assert tables.read_table(tmp_path / "t", text=True, skip=[])["id"][0] == str(2**60 + 1)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ('{"a": 1}\n{"a": "x"}\n', {}, "changed from number to string in row 1"),
        ('[{"a": 1}]', {}, "JSON array"),
        ('{"a": {"0": 1, "1": 2}}', {}, r"one JSON object.*\.jsonl"),
        ('{"a": 1}\n', {"header": 2}, "drop header="),
        (pd.DataFrame({"a": [1]}).to_parquet()[:-9], {}, "Parquet file is damaged"),
        (gzip.compress(b"a\n1\n")[:-5], {}, "gzip file is damaged"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, content, options, cause):
    with pytest.raises(ValueError, match=cause):
        tables.read_table(put(tmp_path, content), **options)


@pytest.mark.parametrize("bad", ['{"a": 1,}', '{"a": 1', "[1]", "// the end"])
def test_a_line_that_is_no_json_object_is_named(tmp_path, bad):
    content = '{"a": 1}\n' * 1500 + f'\r\n{bad}\n{{"a": 1}}\n'
    with pytest.raises(ValueError, match="Line 1502 is not one valid JSON object") as raised:
        tables.read_table(put(tmp_path, content))
    assert bad in str(raised.value)


SAVE = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("suffix", SAVE)
@pytest.mark.parametrize(
    ("option", "enough", "too_few"),
    [("max_bytes", 10**6, 20_000), ("max_columns", 3, 2), ("max_cells", 303, 299)],
)
def test_each_limit_holds_for_each_format(tmp_path, suffix, option, enough, too_few):
    frame = pd.DataFrame({"a": range(100), "b": 0.5, "c": "x" * 500})
    SAVE[suffix](frame, path := tmp_path / f"t.{suffix}")
    assert_frame_equal(tables.read_table(path, **{option: enough}), frame)
    with pytest.raises(ValueError, match=f"over {too_few:,} .*raise {option}="):
        tables.read_table(path, **{option: too_few})


def test_styles_far_from_the_table_add_nothing(tmp_path):
    book = openpyxl.Workbook()
    for number, row in enumerate([["a", "b"], [1, "x"], [2, "y"]], start=1):
        for letter, value in zip("AB", row, strict=True):
            book.active[f"{letter}{number}"] = value
        book.active[f"XFD{number}"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    frame = tables.read_table(tmp_path / "t.xlsx", max_columns=2)
    assert frame.to_dict("list") == {"a": [1, 2], "b": ["x", "y"]}


def test_only_a_long_read_shows_progress(tmp_path, capfd):
    row = "x" * 1000 + ",y\n"
    tables.read_table(put(tmp_path, "a,b\n" + row * 10))
    assert capfd.readouterr() == ("", "")
    assert len(tables.read_table(put(tmp_path, "a,b\n" + row * 21_000))) == 21_000
    assert "Converting" in capfd.readouterr().err


def test_nan_as_python_writes_it_is_a_gap(tmp_path):
    frame = tables.read_table(put(tmp_path, '{"a": NaN, "b": "NaN"}\n{"a": 1.5, "b": "\\"NaN"}\n'))
    assert frame.fillna(0).to_dict("list") == {"a": [0, 1.5], "b": ["NaN", '"NaN']}
