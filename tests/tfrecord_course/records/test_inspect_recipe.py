"""The inspect recipe's ending, on more records than its trial takes."""

import nbformat
import papermill
import tensorflow as tf

from tfrecord_course import records
from tfrecord_course.lessons import course


def test_the_frame_is_exact_and_the_split_loses_and_doubles_nothing(tmp_path):
    payloads = [b""] + [
        tf.train.Example(
            features={"feature": {"id": {"int64_list": {"value": [2**53 + 1 + number % 900]}}}}
        ).SerializeToString()
        for number in range(1800)
    ]
    records.write_shards(payloads, tmp_path / "in", compression="ZLIB")
    options = {"source": "in", "out_dir": 2024, "validation_percent": 30, "shard_count": 3}
    recipe, report = course.ROOT / "recipes/inspect_records.ipynb", tmp_path / "report.ipynb"
    papermill.execute_notebook(recipe, report, options, cwd=str(tmp_path), progress_bar=False)

    (cell,) = [c for c in nbformat.read(report, 4).cells if "frame.head()" in c.source]
    assert str(2**53 + 1) in cell.outputs[0].data["text/plain"]
    train, held = (list(records.read(tmp_path / f"2024/{side}-*")) for side in ("train", "val*"))
    assert sorted(train + held) == sorted(payloads)
    assert set(train).isdisjoint(held)
    assert 0.25 < len(held) / len(payloads) < 0.35
    sizes = [records.verify(path) for path in tmp_path.glob("2024/train-*")]
    assert (len(sizes), max(sizes) - min(sizes) <= 1) == (3, True)
