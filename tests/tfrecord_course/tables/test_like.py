"""A test set gets its training set's types."""

import datetime as dt
import json

import numpy as np
import pandas as pd
import pytest

from tfrecord_course import records, tables

TRAIN = (
    "age,fare,rooms,half,zip,day,paid,label\n"
    "22,7.3,2,0.5,01234,13/02/2024,true,a\n"
    ",71.28,3,1.5,90210,14/02/2024,false,b\n"
)


@pytest.fixture
def convert(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def convert(name, content, **options):
        (tmp_path / f"{name}.csv").write_text(content)
        return tables.convert(f"{name}.csv", name, **options)

    return convert


def features(folder):
    with open(f"{folder}/manifest.json") as file:
        return json.load(file)["schema"]["features"]


def test_a_test_set_without_the_label_and_with_new_gaps(convert):
    convert("train", TRAIN, missing=[-999])
    test = "paid,age,fare,rooms,half,zip,day,id\n"
    test += "NA,40,8,4.0,2,90210,01/02/2024,7\n,41,-999,,3,10001,,8\n"
    notes = convert("test", test, like="train").attrs["notes"]
    assert "Of those, this table lacks ['label']." in notes
    (train,), (test,) = records.load("train", 2), records.load("test", 2)
    assert set(train) - set(test) == {"label"}
    assert all(test[name].dtype == train[name].dtype for name in set(train) & set(test))
    assert {name: values.numpy().tolist() for name, values in test.items()} == {
        "paid": [0, 0],
        "age": [40, 41],
        "fare": [8.0, 0.0],
        "rooms": [4, 0],
        "half": [2.0, 3.0],
        "zip": [b"90210", b"10001"],
        "day": [pd.Timestamp(2024, 2, 1).value // 1000, 0],
        "id": [7, 8],
        "age_missing": [0, 0],
        "paid_missing": [1, 1],
        **{f"{name}_missing": [0, 1] for name in ("fare", "rooms", "day")},
    }
    dtypes = tables.read_back("test").dtypes.astype(str)
    assert dtypes[["paid", "fare", "rooms"]].tolist() == ["boolean", "float64", "Int64"]


@pytest.mark.parametrize(
    ("column", "usual", "odd", "option"),
    [
        ("rooms", "2", "2.5", "float64"),
        ("half", "0.5", "0.1", "float64"),
        ("rooms", "2", "many", "text"),
        ("rooms", "2", "007", "text"),
        ("paid", "true", "yes", "text"),
        ("day", "13/02/2024", "soon", "text"),
    ],
)
def test_a_value_that_does_not_fit_is_named(convert, tmp_path, column, usual, odd, option):
    convert("train", TRAIN)
    test = f"label,{column}\na,{usual}\nb,\na,{odd}\n"
    with pytest.raises(ValueError, match=f"Row 4, column '{column}': .?{odd}.*{option}="):
        convert("test", test, like="train")
    assert not (tmp_path / "test").exists()
    convert("train", TRAIN, **{option: [column]})
    convert("test", test, like="train")
    assert str(tables.read_back("test")[column][2]) == odd


def test_the_decimal_mark_comes_from_the_training_set(convert):
    convert("train", "a;b\n0,1;x\n")
    convert("test", "a;b\n1.234;x\n", like="train")
    assert tables.read_back("test")["a"][0] == 1234


def test_sets_side_by_side_must_agree(convert, tmp_path):
    test = "age,fare,rooms,half,zip,day,paid\n40,,2,0.5,90210,15/02/2024,true\n"
    convert("train", TRAIN)
    with pytest.raises(ValueError, match="'age' is int with a feature age_missing.*like=.*train"):
        convert("test", test)
    assert not (tmp_path / "test").exists()
    convert("test", test, like="train")
    convert("train", TRAIN)  # again, although the test set has gaps of its own
    convert("more", TRAIN)
    convert("submission", "age,score\nold,1\n")
    convert("test", test, like=False)
    assert features("test")["zip"]["dtype"] == "int64"
    with pytest.raises(ValueError, match="None of the columns"):
        convert("test", "x\n1\n", like="train")


DAY = dt.date(2024, 3, 1)


@pytest.mark.parametrize(
    ("model", "fits", "odd"),
    [
        ([0.1], [3], [2**53 + 1]),
        (np.array([0.1], "float32"), [0.3], [0.123456789012]),
        (np.array([2**63], "uint64"), [1], [-1]),
        ([1], [2.0], ["2"]),
        (["01"], ["2"], [2]),
        ([[0.1, 2]], [[1, 2, 3]], [1]),
        ([[1]], [[2.0, 3.0]], [[2.0, 3.5]]),
        ([np.eye(2)], [np.eye(2, dtype=int)], [np.eye(3)]),
        ([DAY], pd.to_datetime([DAY]), pd.to_datetime(["2024-03-01 09:30"])),
        (pd.to_datetime([DAY]).as_unit("ms"), [DAY], pd.to_datetime([DAY], utc=True)),
    ],
    ids=range(10),
)
def test_frames_take_the_models_type_if_no_value_changes(tmp_path, model, fits, odd):
    train, test = tmp_path / "train", tmp_path / "test"
    tables.write_table(pd.DataFrame({"a": model}), train)
    tables.write_table(pd.DataFrame({"a": fits}), test, like=train)
    assert features(test) == features(train)
    back, given = tables.read_back(test)["a"][0], fits[0]
    if isinstance(given, dt.date):
        assert pd.Timestamp(back) == pd.Timestamp(given)
    else:
        assert back == pytest.approx(given)
    tables.write_table(pd.DataFrame({"a": [None]}), test, like=train)
    assert features(test)["a"].items() >= features(train)["a"].items()
    assert tables.read_back(test)["a"].isna().all()
    with pytest.raises(ValueError, match="Row 0, column 'a'.*does not fit"):
        tables.write_table(pd.DataFrame({"a": odd}), test, like=train)
