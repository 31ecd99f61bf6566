"""An examination is bounded and harmless, and its report can be read."""

import json
import random
import threading
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

from tfrecord_course.pipelines import _reading, _running, examine
from tfrecord_course.pipelines._faults import FAULTS
from tfrecord_course.pipelines._internals import Node
from tfrecord_course.pipelines._reading import Reader

Dataset = tf.data.Dataset
AMPLE = 3600  # seconds


def found(*datasets):
    report = examine(*datasets, seconds=AMPLE)
    return {finding.kind: finding for finding in report.findings if finding.kind != "slow"}


def shard(path, count=100):
    with tf.io.TFRecordWriter(str(path)) as writer:
        for number in range(count):
            writer.write(b"%04d" % number)
    return str(path)


def test_the_steps_are_drawn_with_their_elements():
    def label(number):
        return {"n": [number], "text": tf.strings.as_string(number)}

    numbers = Dataset.range(20)
    train = Dataset.zip(numbers.map(label), numbers).shuffle(20).batch(4)
    report = examine(train, Dataset.range(3), seconds=AMPLE)
    assert [(step.name, step.inputs) for step in report.steps] == [
        ("range", ()),
        ("map(label)", (1,)),
        ("zip()", (2, 1)),
        ("shuffle(20)", (3,)),
        ("batch(4)", (4,)),
    ]
    assert report.steps[-1].element == "({n: int64[None, 1], text: string[None]}, int64[None])"
    assert sum(step.share or 0 for step in report.steps) == pytest.approx(1)
    assert report.bottleneck.share == max(step.share or 0 for step in report.steps)
    for text in "zip() from 2, 1", "<- bottleneck", "Read all 20 training rows", "  6 range":
        assert text in repr(report)


def test_a_finding_has_its_evidence_and_its_lesson():
    leak = found(Dataset.range(100).shuffle(100), Dataset.range(70, 110))["leak"]
    assert leak.evidence == "30 of 40 validation rows also came in training."
    assert leak.step.number == 3
    assert leak.fix.endswith("04_pipelines.ipynb#Splitting-without-a-leak")


def test_every_link_leads_to_a_heading():
    for notebook, heading in {section for *_, section in FAULTS.values()}:
        text = (Path(__file__).parents[3] / f"notebooks/{notebook}.ipynb").read_text("utf-8")
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "markdown"]
        lines = [line for cell in cells for line in cell["source"] if line.startswith("#")]
        assert heading in [line.strip("# \n") for line in lines], notebook


def test_names_and_values_stay_text():
    def rows(label):
        return Dataset.range(40).map(lambda n: {"<i>": n, "label": label})

    html = examine(rows("a").shuffle(40), rows("<img src=x>"), seconds=AMPLE)._repr_html_()
    assert "&lt;i&gt;" in html and "&lt;img src=x&gt;" in html
    assert "<i>" not in html and "<img" not in html


def test_the_original_is_left_as_it_was(tmp_path):
    rng = np.random.default_rng(0)

    def build():
        seeds = Dataset.random(seed=2, rerandomize_each_iteration=True)
        cached = Dataset.range(30).cache(str(tmp_path / "cache")).shuffle(30, seed=1)
        return Dataset.zip(cached, seeds)

    train = build()
    drawing = train.map(lambda n, seed: n + rng.integers(9) + random.randrange(9))
    states = rng.bit_generator.state, random.getstate()
    assert "frozen" in found(drawing)
    assert (rng.bit_generator.state, random.getstate()) == states
    assert list(tmp_path.iterdir()) == []
    assert list(train.as_numpy_iterator()) == list(build().as_numpy_iterator())


def test_a_step_that_cannot_be_copied_is_read_only_if_that_is_harmless(tmp_path):
    def notes(dataset):
        sparse = dataset.batch(1).sparse_batch(2, [1])
        return " ".join(examine(sparse, seconds=AMPLE).notes)

    assert "moved a seeded shuffle on" in notes(Dataset.range(8).shuffle(8, seed=1))
    assert "could change files" in notes(Dataset.range(8).cache(str(tmp_path / "c")))
    assert list(tmp_path.iterdir()) == []


def test_memory_is_judged_before_it_is_filled(tmp_path, monkeypatch):
    monkeypatch.setattr(_running.psutil, "virtual_memory", lambda: SimpleNamespace(total=100_000))
    monkeypatch.setattr(_running, "BUFFERS", 20_000)
    records = tf.data.TFRecordDataset(shard(tmp_path / "a"))
    decoded = records.map(lambda record: tf.fill([500], tf.strings.to_number(record)))
    report = examine(decoded.shuffle(10**6), seconds=AMPLE)
    assert "About 100 elements of 2,000 bytes" in report.findings[0].evidence
    assert found(decoded.cache().shuffle(5))["memory"].step.name == "cache()"
    assert "never ends" in found(records.repeat().cache().shuffle(5))["memory"].evidence
    assert found(records.shuffle(10**6).map(lambda record: tf.fill([500], record))) == {}


def test_smaller_buffers_raise_no_false_alarm(monkeypatch):
    monkeypatch.setattr(_running, "BUFFERS", 2000)
    inputs = Dataset.range(200).map(lambda n: tf.fill([10], n)).shuffle(200, seed=1)
    labels = Dataset.range(200).map(lambda n: n // 50).shuffle(200, seed=1)
    report = examine(Dataset.zip(inputs, labels).batch(16), seconds=AMPLE)
    assert report.findings == ()
    assert any("Its copy held 12 elements" in note for note in report.notes)


def test_one_class_is_seen_past(monkeypatch):
    monkeypatch.setattr(_reading, "_MOST_VALUES", 200)
    rows = Dataset.range(2000).shuffle(50).map(lambda n: (n, n // 1000)).batch(20)
    assert found(rows)["unmixed"].evidence.endswith("Of 20 from further on, 10 have another.")


def test_a_pipeline_that_spins_is_cut_off():
    reader = Reader(AMPLE)
    for spinning in (
        Dataset.range(5).repeat().filter(lambda n: n < 0),
        tf.data.TFRecordDataset("no such file").ignore_errors(),
    ):
        sample = reader.read(Node(spinning, {}), 0.2 / AMPLE)
        assert (sample.rows, sample.whole, sample.error, reader.stuck) == (0, False, None, False)


def test_the_steps_prove_faults_even_if_no_row_comes_in_time():
    noisy = Dataset.range(10**6).map(lambda n: tf.random.normal([])).cache().shuffle(1000)
    report = examine(noisy.skip(1000), noisy.take(1000), seconds=1e-9)
    assert {finding.kind for finding in report.findings} == {"leak", "frozen"}
    assert "Not checked: the training rows. No tensors came in the time." in report.notes


def test_a_generator_that_blocks_is_left_behind():
    release, before = threading.Event(), set(threading.enumerate())

    def waiting():
        release.wait()
        yield 1

    dataset = Dataset.from_generator(waiting, output_signature=tf.TensorSpec([], tf.int32))
    try:
        report = examine(dataset, seconds=0.5)
    finally:
        release.set()
        for thread in set(threading.enumerate()) - before:
            if type(thread) is threading.Thread:
                thread.join()
    assert report.findings == ()
    assert "Raise `seconds`" in report.notes[-1]


def test_an_error_gets_its_step_and_its_causes(tmp_path):
    spec = {"n": tf.io.FixedLenFeature([], tf.int64)}
    empty = Dataset.from_tensor_slices([b""] * 4)
    error = found(empty.map(lambda x: tf.io.parse_single_example(x, spec)).batch(2))["error"]
    assert error.step.name == "map(lambda)"
    assert "is required but could not be found" in error.evidence
    assert error.remedy != FAULTS["error"][1]


def test_an_ignored_error_of_a_reader_is_shown(tmp_path):
    path = Path(shard(tmp_path / "a"))
    records = tf.data.TFRecordDataset(str(path)).ignore_errors().shuffle(100)
    assert found(records) == {}
    path.write_bytes(path.read_bytes().replace(b"0050", b"0950"))
    assert "corrupted record" in found(records)["lost"].evidence


def test_a_slow_step_is_timed_and_named(monkeypatch):
    def wait(number):
        time.sleep(0.003)
        return number

    def build(**options):
        waiting = Dataset.range(12).map(lambda n: tf.numpy_function(wait, [n], tf.int64), **options)
        return waiting.shuffle(12).batch(2)

    root = Node(build(), {})
    assert Reader(AMPLE).times(root, 5)[root.steps[1]] >= 10 * 3_000_000

    monkeypatch.setattr(Reader, "times", lambda self, root, _: Counter({root.steps[1]: 1}))
    (slow,) = examine(build(), seconds=AMPLE).findings
    assert (slow.kind, slow.step.number) == ("slow", 2)
    assert "num_parallel_calls" in slow.fix
    assert examine(build(num_parallel_calls=2), seconds=AMPLE).findings == ()


@pytest.mark.parametrize("wrong", [None, [1, 2], np.zeros(3), "train.tfrecord"])
def test_only_a_dataset_is_examined(wrong):
    with pytest.raises(TypeError, match="train must be a tf.data.Dataset, not"):
        examine(wrong)


def test_other_bad_arguments_are_named():
    dataset = Dataset.range(3)
    with pytest.raises(TypeError, match="validation must be a tf.data.Dataset"):
        examine(dataset, iter(dataset))
    with pytest.raises(ValueError, match="seconds must be"):
        examine(dataset, seconds=0)
    for _ in range(201):
        dataset = dataset.take(3)
    with pytest.raises(ValueError, match="up to 200 steps"):
        examine(dataset)


def test_determinism_raises_no_false_alarm_and_stays_on(request):
    from tensorflow.python.framework import config

    request.addfinalizer(config.disable_op_determinism)
    tf.config.experimental.enable_op_determinism()
    numbers = Dataset.range(40)
    assert found(numbers.shuffle(40, seed=1).batch(4).repeat()) == {}
    assert config.is_op_determinism_enabled()
    # Lesson 18 says that it also overrules this option.
    uneven = numbers.map(lambda n: tf.range(10**6 * (1 - n % 2) + 1)[0] + n, 4, deterministic=False)
    assert list(uneven.as_numpy_iterator()) == list(range(40))
