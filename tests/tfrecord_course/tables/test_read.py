import datetime as dt
import gzip
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from tfrecord_course import tables

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = (
    "id,zip,name,day,price,paid\n"
    "12345678901234567,01234,Zoë Müller,2024-03-15,1234.5,true\n"
    ",90210,NA,2024-01-02,0.25,false\n"
    "12345678901234569,00501,Dev,2023-12-31,-17.75,true\n"
)
TABLE = pd.DataFrame(
    {
        "id": pd.array([12345678901234567, None, 12345678901234569], "Int64"),
        "zip": ["01234", "90210", "00501"],
        "name": ["Zoë Müller", "NA", "Dev"],
        "day": pd.to_datetime(["2024-03-15", "2024-01-02", "2023-12-31"]).as_unit("us"),
        "price": [1234.5, 0.25, -17.75],
        "paid": [True, False, True],
    }
)
CONTINENTAL = CLEAN.replace(",", ";").replace(".", ",")


def dates(form):
    return re.sub(r"\d{4}-\d\d-\d\d", lambda m: f"{dt.date.fromisoformat(m[0]):{form}}", CLEAN)


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CONTINENTAL,
    "thousands points": CONTINENTAL.replace("1234,5", "1.234,5"),
    "thousands spaces": CONTINENTAL.replace("1234,5", "1\xa0234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "typographic minus": CLEAN.replace(",-", ",−"),
    "gap word": CLEAN.replace("\n,", "\nN/A,"),
    "id with a point": CLEAN.replace("567,", "567.0,"),
    "all quoted": "".join('"' + '","'.join(row.split(",")) + '"\n' for row in CLEAN.splitlines()),
    "spaced": CLEAN.replace(",", ", "),
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "title": "Orders in March\n\n" + CLEAN,
    "padded title": "Orders;;;;;\n;;;;;\n" + CONTINENTAL,
    "sep line": "sep=;\n" + CONTINENTAL,
    "empty rows": CLEAN.replace("false\n", "false\n\n,,,,,\n  \n") + ",,,,,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "gzip": gzip.compress(CLEAN.encode()),
    **{code: CLEAN.encode(code) for code in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]},
    **{
        form: dates(form)
        for form in ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", '"%B %d, %Y"']
    },
}


@pytest.mark.parametrize("spelling", SAME)
def test_other_spellings_give_the_clean_table(read, spelling):
    assert_frame_equal(read(SAME[spelling]), TABLE, check_exact=True)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Müller de Besançon"),
        ("cp1250", "Pobřeží slonoviny a Řecko"),
        ("cp1251", "Иван Петров"),
        ("cp932", "山田 太郎 さん"),
        ("gbk", "北京市"),
    ],
)
def test_a_code_page_must_be_named(read, encoding, name):
    content = f"name,n\n{name},1\nBob,2\n".encode(encoding)
    with pytest.raises(ValueError, match="Line 2 is not valid UTF-8: '.*,1'.*CSV UTF-8.*encoding="):
        read(content)
    assert read(content, encoding=encoding)["name"][0] == name


@pytest.mark.parametrize(
    ("content", "cause", "options", "column"),
    [
        ("a\n01/02/2024\n", "Row 2.*day_first=", {"day_first": True}, [pd.Timestamp(2024, 2, 1)]),
        ("a\n01/02/2024\n", "Row 2.*day_first=", {"day_first": False}, [pd.Timestamp(2024, 1, 2)]),
        ("a;b\n1.234;x\n", "Row 2.*decimal=", {"decimal": ","}, [1234]),
        ('a,b\n"1,234",x\n', "Row 2.*decimal=", {"decimal": ","}, [1.234]),
        ('a,b\n"1,234",x\n', "Row 2.*decimal=", {"decimal": "."}, [1234]),
        ("a\n1,5\n2,5\n", "separator=", {"separator": ";"}, [1.5, 2.5]),
        ("a\n1,5\n2,5\n", "separator=", {"separator": r"\t"}, [1.5, 2.5]),
        ("5.1,x\n4.9,y\n", "header=0", {"header": 0}, [5.1, 4.9]),
        ("a,b\nkg,m\n1,2\n3,4\n", r"skip=\[2\]", {"skip": [2]}, [1, 3]),
        ("a,b\nx,1\ny,2\nTotal,3\n", "Row 4.*skip=", {"skip": [4]}, ["x", "y"]),
        ("a,b\nx,1\ny,2\nTotal,3\n", r"skip=\[\]", {"skip": []}, ["x", "y", "Total"]),
        ("a,b\nx,1\ny,2\n\nSource: us\n", r"skip=\[5\]", {"skip": [5]}, ["x", "y"]),
        ("Made,today\na,b,c\nx,y,z\n", "header=2", {"header": 2}, ["x"]),
        ("a,b\nx,1\ny,2\nz", r"Row 4 has 1 cell.*skip=\[4\]", {"skip": [4]}, ["x", "y"]),
        ("a,b\nx,1\ny,2,3\nz,4\n", "Row 3 has 3 cells", {"skip": [3]}, ["x", "z"]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, content, cause, options, column):
    with pytest.raises(ValueError, match=f"table.csv: .*{cause}"):
        read(content)
    assert read(content, **options).iloc[:, 0].tolist() == column


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ('a,b\n"x,1\ny,2\n', "Row 2 has a quotation mark"),
        ("a,a\n1,2\n", "Two columns"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"\xd0\xcf\x11\xe0", "xls"),
        (b"PK\x03\x04 cut", "not a sound xlsx"),
        (bytes(range(256)), "binary"),
        (b"\0\0\0\x18ftypmp42" + bytes(40), "binary"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_says_why(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"encoding": "ansi-ish"}, "encoding must be .*not 'ansi-ish'"),
        ({"decimal": ";"}, "decimal must be"),
        ({"separator": "::"}, "one character"),
        ({"day_first": "yes"}, "True, False or None"),
        ({"day_first": False}, "'a' do not all fit day_first=False"),
        ({"header": 9}, "header=9, but that row is empty"),
        ({"text": ["c"]}, r"text= names \['c'\]"),
    ],
)
def test_an_option_that_cannot_be_followed_is_named(read, options, cause):
    with pytest.raises(ValueError, match=cause):
        read("a,b\n13/02/2024,x\n", **options)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1", "2", "#DIV/0!"], "Row 4, column 'a': '#DIV/0!'"),
        (["$1", "$2"], "Row 2.*not a plain number"),
        (["1", "0.12345678901234567890123"], "Row 3.*would change"),
        (["0.5", "12345678901234567"], "Row 3.*would change"),
        (["1", "1e999"], "Row 3.*would change"),
        (["2024-01-01", "2024-02-30"], "Row 3.*not a date"),
        (["2024-01-01T00:00Z", "2024-01-01T00:00"], "Row 3.*not a date"),
        (["10.100.100.100"], "decimal mark"),
    ],
)
def test_a_column_in_doubt_stays_text_with_a_note(read, cells, cause):
    content = "a,b\n" + "".join(f"{cell},x\n" for cell in cells)
    frame = read(content)
    assert frame["a"].tolist() == cells
    assert re.search(f"{cause}.*stayed text", frame.attrs["notes"][0])
    assert read(content, text=["a"])["a"].tolist() == cells


def test_prose_and_column_names_do_not_mislead_the_sniffer(read):
    prose = "one, two\n" * 9 + "three, four"
    assert read(f'par1;par2\n1;"{prose}"\n').to_dict("list") == {"par1": [1], "par2": [prose]}
    assert read("Title\n\nmass, kg;b\n1,5;x\n2,5;y\n3;z\n")["mass, kg"].tolist() == [1.5, 2.5, 3]
    assert list(read(",Title,\n,,\n,a,b\n,x,y\n")) == ["a", "b"]


def test_gaps_zeros_and_empty_strings_differ(read):
    frame = read('n,s\n0,""\n,\n1,NA\n')
    assert frame.to_dict("list") == {"n": [0, 1], "s": ["", "NA"]}
    frame = read('n,s,k\n0,"",a\n,,b\nNA,NA,c\n')
    assert frame.isna().to_numpy().tolist()[:2] == [[False] * 3, [True, True, False]]
    assert frame.attrs["notes"][0] == "In 'n', ['NA'] became gaps."
    assert read("s\nNA\nx\n", missing=["NA"])["s"].isna().tolist() == [True, False]


def test_long_numbers_and_telephone_numbers(read):
    frame = read(f"a,b,c\n{2**64 - 1},{10**30},+4915112345678\n,1,+33123456789\n")
    assert frame.iloc[0].tolist() == [2**64 - 1, str(10**30), "+4915112345678"]


def test_a_label_is_tidied_and_prose_is_not(read):
    odd = " e\u0301\xa0x "
    content = f'label,long,code\n{odd},{odd},{odd}\nb,{"w" * 101},"if a:\n  b"\n'
    frame = read(content)
    assert frame.iloc[0].tolist() == ["é x", odd, odd]
    assert re.search("Row 2, column 'label'.*tidied", frame.attrs["notes"][0])
    assert read(content, text=True)["label"][0] == odd


def test_times_and_offsets(read):
    frame = read(
        "a,b\n1/31/2024 12:05 AM,2024-01-01T05:30+05:30\n2/1/2024 1:00:07 PM,2024-07-01T00:00Z\n"
    )
    assert frame["a"].astype(str).tolist() == ["2024-01-31 00:05:00", "2024-02-01 13:00:07"]
    assert frame["b"][0] == pd.Timestamp("2024-01-01", tz="UTC")


ROW = st.tuples(
    st.none() | st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False),
    st.text('ab;,"\t\n|é', max_size=8).map(lambda text: f"x{text}x"),
)


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), ("\t", ".")])
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(rows=st.lists(ROW, max_size=5))
def test_what_pandas_saves_is_read_exactly(tmp_path_factory, separator, decimal, rows):
    ids, floats, texts = zip((None, 0.5, "x"), (1, 0.5, "x"), *rows, strict=True)
    frame = pd.DataFrame({"id": pd.array(ids, "Int64"), "f": np.array(floats), "t": texts})
    path = tmp_path_factory.mktemp("t") / "t.csv"
    frame.to_csv(path, index=False, sep=separator, decimal=decimal)
    # Random text now and then has the shape of rows, which quotes=True settles.
    assert_frame_equal(tables.read_table(path, quotes=True), frame, check_exact=True)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in sheet["C"]:
            cell.number_format = "00000"
    book.save(path)
    return path


def test_a_workbook_with_a_title_a_margin_and_notes(tmp_path):
    rows = [
        ["Orders"],
        [],
        [None, *TABLE],
        [None, "12345678901234567", 1234, "Zoë Müller", dt.date(2024, 3, 15), 1234.5, True],
        [None, None, 90210, "NA", dt.datetime(2024, 1, 2), 0.25, False],
        [],
        [None, "12345678901234569", "00501", "Dev", "2023-12-31", -17.75, True],
    ]
    path = workbook(tmp_path / "a.XLSX", notes=[["About"], ["Made up"]], orders=rows)
    assert_frame_equal(tables.read_table(path), TABLE, check_exact=True)
    assert tables.read_table(path, sheet="notes").shape == (1, 1)
    with pytest.raises(ValueError, match=r"\['notes', 'orders'\]"):
        tables.read_table(path, sheet="absent")


def test_a_sheet_for_each_month_needs_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", jan=[["a", "b"], [1, 2]], feb=[["a", "b"], [3, 4], [5, 6]])
    with pytest.raises(ValueError, match=r"\['feb', 'jan'\] hold tables.*sheet="):
        tables.read_table(path)
    assert tables.read_table(path, sheet="jan")["a"].tolist() == [1]


def test_a_merged_cell_counts_for_all_that_it_spans(tmp_path):
    rows = [
        ["Pets"],
        ["kind", "am", "pm"],
        ["cat", "fed", "out"],
        [None, "slept"],
        ["dog", "a", "b"],
    ]
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", s=rows))
    for area in ["A1:C1", "A3:A4", "B4:C4"]:
        book["s"].merge_cells(area)
    book.save(tmp_path / "a.xlsx")
    found = tables.read_table(tmp_path / "a.xlsx").to_numpy().tolist()
    assert found == [["cat", "fed", "out"], ["cat", "slept", "slept"], ["dog", "a", "b"]]


def test_a_workbook_number_is_never_ambiguous(tmp_path):
    path = workbook(tmp_path / "a.xlsx", s=[["a", "b"], [1.234, "2,5"]])
    assert tables.read_table(path).iloc[0].tolist() == [1.234, 2.5]


def test_a_formula_without_a_result_is_not_taken_for_a_gap(tmp_path):
    with pytest.raises(ValueError, match="Cell B2 has a formula"):
        tables.read_table(workbook(tmp_path / "a.xlsx", s=[["a", "b"], [1, "=A2*2"]]))
