"""Files that could pass for something that they are not."""

import csv
import decimal

import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("error")


def notes(frame):
    return " ".join(frame.attrs["notes"])


def column(*cells):
    return "n\ta\n" + "".join(f"x\t{cell}\n" for cell in cells)


@pytest.mark.parametrize("gap", " ,")
def test_a_list_of_numbers_is_not_taken_for_one_in_silence(read, gap):
    boxes = [box.replace(" ", gap) for box in ("100 150 200 250", "10 120 300 400")]
    assert read(column(*boxes))["a"].tolist() == boxes
    assert read(column(*boxes), decimal=".")["a"].tolist() == boxes
    either = column(f"1{gap}234{gap}567", "950")
    with pytest.raises(ValueError, match="Row 2, column 'a'.*one number or several.*decimal="):
        read(either)
    assert read(either, decimal=".")["a"].tolist() == [1234567, 950]
    assert read(column(f"1{gap}234{gap}567", f"2{gap}050"))["a"].tolist() == [1234567, 2050]


def test_one_column_shows_that_another_has_thousands(read):
    assert read('a,b\n"1,200","1,234.5"\n').iloc[0].tolist() == [1200, 1234.5]


def test_a_quoted_pair_is_no_fraction_unless_a_value_proves_it(read):
    with pytest.raises(ValueError, match="'8,20' could be one number or several"):
        read('id,labels\na,"8,20"\nb,3\n')
    with pytest.raises(ValueError, match="'8,20' could be one number or several"):
        read("price\tlabels\n1,234.5\t8,20\n")
    assert read('id,kg\na,"8,20"\nb,"3,05"\n')["kg"].tolist() == [8.2, 3.05]


@pytest.mark.parametrize("separator", ["\t", ","])
def test_stray_quotes_do_not_swallow_rows_in_silence(read, separator):
    content = 'id,text\n1,"Hello\n2,second\n3,and so on"\n4,last\n'.replace(",", separator)
    with pytest.raises(ValueError, match="row 2, quotation marks.*quotes=False"):
        read(content)
    texts = read(content, quotes=False)["text"].tolist()
    assert texts == ['"Hello', "second", 'and so on"', "last"]
    assert read(content, quotes=True)["id"].tolist() == [1, 4]


def test_a_tsv_that_uses_no_quoting_keeps_its_marks(read):
    frame = read(column('"Yes" she said', '""'))
    assert frame["a"].tolist() == ['"Yes" she said', '""']
    assert "Row 2 has a quotation mark" in notes(frame)


@pytest.mark.parametrize("missing", [-999, [-999.0], ["-999"], ["-999.00", "none"]])
@pytest.mark.parametrize("gap", ["-999", "-999.0", "-999,00", "-9.99e2"])
def test_a_missing_number_is_a_gap_however_it_is_spelled(read, gap, missing):
    values = read(column(gap, "3"), missing=missing)["a"]
    assert values.isna().tolist() == [True, False]
    assert values[1] == 3


def test_a_missing_number_spares_its_neighbours(read):
    values = read(column(2**60, 2**60 + 1), missing=[f"{2**60}.0"])["a"]
    assert values.dropna().tolist() == [2**60 + 1]


@pytest.mark.parametrize("day", ["3/25/55", "24-03-15", "25-Mar-55", "25 Mar 55 00:00"])
def test_a_year_of_two_digits_stays_as_typed(read, day):
    frame = read(column("1972-07-14", day))
    assert frame["a"].tolist() == ["1972-07-14", day]
    assert "no century" in notes(frame)


@pytest.mark.parametrize(
    "content",
    [
        '"height","mass"\n"ann",170,60\n"bo",180,75\n',
        '"height";"mass"\n"ann";170;60\n"bo";180;75\n',
        "height\tmass\nann\t170\t60\nbo\t180\t75\n",
    ],
)
def test_row_names_as_r_writes_them(read, content):
    found = read(content).to_dict("list")
    assert found == {"column_1": ["ann", "bo"], "height": [170, 180], "mass": [60, 75]}


def test_unquoted_decimal_commas_are_not_row_names(read):
    with pytest.raises(ValueError, match="header="):
        read("name,price\nann,1,5\nbo,2,5\n")


def test_columns_of_one_name_are_all_kept(read):
    frame = read("x,y,x,x_3\n1,2,3,4\n")
    assert "Column 3 repeats the name 'x'" in notes(frame)
    assert frame.to_dict("list") == {"x": [1], "y": [2], "x_3_3": [3], "x_3": [4]}


@pytest.mark.parametrize("name", ["BMI", "ID3", "MZ", "PAR1"])
def test_a_first_name_is_no_signature(read, name):
    assert read(f"{name},b\n1,é\n").to_dict("list") == {name: [1], "b": ["é"]}


SALES = ["north,12,1.5", "south,30,2.25", "east,7,4.1", "west,51,0.2"]


@pytest.mark.parametrize(("place", "row"), [(0, "Total,100,8.05"), (2, "Subtotal:,42,3.75")])
def test_a_row_that_is_called_a_total_stops_the_read(read, place, row):
    content = "\n".join(["region,sold,mass", *SALES[:place], row, *SALES[place:]])
    with pytest.raises(ValueError, match=f"Row {place + 2}.*looks like a total.*skip="):
        read(content)
    assert read(content, skip=[place + 2])["sold"].tolist() == [12, 30, 7, 51]
    assert len(read(content, skip=[])) == len(read(content, text=["region"])) == 5


def test_a_word_is_no_total_without_numbers(read):
    assert len(read("token,tag\nthe,DET\ntotal,NOUN\n")) == 2


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_files_that_were_joined_end_to_end(read, mark):
    frame = read(f"{mark}a,b\n1,2\n{mark}a,b\n3,4\n")
    assert frame.to_dict("list") == {"a": [1, 3], "b": [2, 4]}
    assert "Row 3 repeats the names" in notes(frame)


@pytest.mark.parametrize(
    "content",
    [
        "ham\tSee you\nspam\tWin now\nham\tOn my way\n",
        "2024-01-01,rain\n2024-01-02,sun\n2024-01-03,fog\n",
        "1999,rain\n2000,sun\n2001,fog\n",
        "0,1\n1,0\n1,1\n",
    ],
)
def test_a_first_row_of_data_is_not_taken_for_names(read, content):
    with pytest.raises(ValueError, match="Row 1 .*header=0"):
        read(content)
    assert (len(read(content, header=0)), len(read(content, header=1))) == (3, 2)


def test_years_dates_and_positions_can_be_names(read):
    for names in ["land,1999,2000", "land,1/22/20,1/23/20", "0,1,2"]:
        assert list(read(f"{names}\n0,1,2\n3,4,5\n")) == names.split(",")


def test_a_word_above_numbers_proves_the_header(read):
    assert list(read("age,y\n31,y\n45,n\n")) == ["age", "y"]


def test_infinity_in_the_first_row_is_no_unit(read):
    assert read(column("inf", 0.9, 0.7))["a"].tolist() == [float("inf"), 0.9, 0.7]


def test_skipping_the_units_does_not_hide_the_total(read):
    content = "\n".join(["region,sold,mass", ",pieces,kg", *SALES, "Total,100,8.05"])
    with pytest.raises(ValueError, match="Row 7.*total"):
        read(content, skip=[2])


def test_rows_of_other_widths_keep_their_order_and_numbers(read):
    content = 'Title\n\na,b,c\n1,"x\ny",p\n2,z\n\n3,w,q,,\n4,v,r'
    with pytest.raises(ValueError, match="Row 5 has 2 cell.*short_rows=True"):
        read(content)
    found = read(content, short_rows=True).fillna("gap").to_dict("list")
    assert found == {"a": [1, 2, 3, 4], "b": ["x\ny", "z", "w", "v"], "c": ["p", "gap", "q", "r"]}


@pytest.mark.parametrize(
    ("last", "first"), [("0.5", 0.0), ("", 0), ("007", "0"), (2**63, 0), ("1e-3", 0.0)]
)
def test_the_last_of_many_rows_can_decide_the_type(read, last, first):
    value = read(column(*range(6000), last))["a"].tolist()[0]
    assert (value, type(value)) == (first, type(first))


def test_global_settings_are_neither_used_nor_changed(read):
    content = column("0.100000000000000006", "2.5").replace("x", "é" * 200_000)
    limit = csv.field_size_limit()
    with pd.option_context("mode.string_storage", "python"), decimal.localcontext(prec=3):
        found = read(content).to_dict("list")
    assert found == {"n": ["é" * 200_000] * 2, "a": [0.1, 2.5]}
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-16-le", "utf-16-be"])
def test_digits_in_wide_encodings(read, encoding):
    content = "Name 0,c1\n12.757658768646076,東京\n".encode(encoding)
    assert read(content).iloc[0].tolist() == [12.757658768646076, "東京"]


def test_a_zero_byte_stays_in_its_cell(read):
    assert read("a,b\n1,x\0y\n")["b"][0] == "x\0y"


def test_any_character_can_separate(read):
    assert read('a§b\n1§"x§y"\n', separator="§").to_dict("list") == {"a": [1], "b": ["x§y"]}


def test_a_very_long_cell(read):
    assert read(f"a,b\n1,{'x' * 300_000}\n2,y\n")["b"].str.len().tolist() == [300_000, 1]


def test_nanoseconds_beyond_their_years_stay_text(read):
    cells = ["2024-01-01 00:00:00.1234567", "0001-01-01 00:00:00.1234567"]
    assert read(column(*cells))["a"].tolist() == cells


def test_a_separator_that_ends_each_row_shifts_no_names(read):
    assert read("a;b\nx;1;\ny;2;\n").to_dict("list") == {"a": ["x", "y"], "b": [1, 2]}


def test_one_column_of_dates_shows_the_order_of_another(read):
    assert read("a,b\n01/02/2024,13/02/2024\n")["a"][0] == pd.Timestamp(2024, 2, 1)
    assert read("a,b\n01/02/2024,02/13/2024\n")["a"][0] == pd.Timestamp(2024, 1, 2)
