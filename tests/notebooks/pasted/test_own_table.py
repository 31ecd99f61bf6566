"""The table recipe, unedited, on tables that are not its sample."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tfrecord_course import records

PATHS = {"source": "train.csv", "out_dir": "shards", "test": "test.csv", "predictions": "p.csv"}


@pytest.fixture
def people(tmp_path):
    random, count = np.random.default_rng(0), 400
    table = pd.DataFrame(
        {
            "number": np.arange(count),
            "shopId": random.integers(0, 9, count),
            "remark": [f"words and more words, {n // 2}" for n in range(count)],
            "age": np.where(np.arange(count) % 4, random.uniform(20, 40, count).round(1), np.nan),
            "rooms": random.integers(1, 5, count),
            "zip": random.choice(["01234", "90210"], count),
            "day": "2024-03-15",
        }
    )
    table["kind"] = np.where(table["zip"] == "01234", "=east", "west")
    table["price"] = 1000.5 * table["rooms"] + np.where(table["zip"] == "01234", 0, 9000)
    table.loc[::7, ["kind", "price"]] = None
    table.sort_values("kind").to_csv(tmp_path / "train.csv", index=False)
    # Other types if it stood alone, a new gap, a new category, another order, and no label.
    (tmp_path / "test.csv").write_text(
        "zip,number,age,rooms\n90210,9,30,1\n01234,8,25,4\n90210,7,,\n55555,6,33,2\n"
    )
    return table


def test_classes_come_by_name_and_only_sound_columns_are_inputs(run_here, people):
    ran = run_here(
        "table_to_records", label="kind", inputs=None, epochs=8, **{**PATHS, "test": "train.csv"}
    )
    assert ran.used == ["age", "rooms", "zip", "price"]
    assert ran.scores["the model"] == 1 and ran.scores["the baseline"] < 0.7
    assert len(ran.known) + len(ran.unseen) == people["kind"].count()
    assert not set(ran.known["number"]) & set(ran.unseen["number"])
    said = pd.read_csv("p.csv")
    in_order = people.sort_values("kind")
    assert said["number"].tolist() == in_order["number"].tolist()
    expected = np.where(in_order["zip"] == "01234", "'=east", "west")
    assert (said["prediction"] == expected)[in_order["kind"].notna().to_numpy()].all()


def test_a_number_is_predicted_and_a_gap_is_no_zero(run_here, people):
    ran = run_here("table_to_records", label="price", inputs=["age", "rooms", "zip"], **PATHS)
    assert 29 < ran.mean_and_spread("age")[0] < 31
    assert ran.scores["the model"] < ran.scores["the baseline"] / 5
    said = pd.read_csv("p.csv")["prediction"]
    assert said[:2].tolist() == pytest.approx([10_000.5, 4002], abs=800)
    assert len(said) == 4 and np.isfinite(said).all()


def test_without_a_label_it_writes_records_and_says_what_is_left(run_here, people, capsys):
    run_here("table_to_records", source="train.csv", out_dir="shards")
    assert records.verify("shards") == 400 and "set `label`" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [
        ({"label": "Kind"}, "'Kind' is not among"),
        ({"label": "day"}, "'day' cannot be a label"),
        ({"label": "kind", "label_is": "number"}, "neither classes nor a number"),
        ({"predictions": "./test.csv"}, "one of your tables"),
        ({"out_dir": None}, "Set out_dir"),
    ],
)
def test_a_wrong_parameter_is_named_and_nothing_is_lost(run_here, people, wrong, complaint):
    before = Path("test.csv").read_bytes()
    with pytest.raises(ValueError, match=complaint):
        run_here("table_to_records", **PATHS | wrong)
    assert Path("test.csv").read_bytes() == before
