"""Mixes that lose a source, caches that have gone stale, and vocabularies that disagree."""

import keras
import pytest
import tensorflow as tf

from tfrecord_course.pipelines import examine

Dataset = tf.data.Dataset
mix = Dataset.sample_from_datasets
TEXTS = ["the cat sat", "the dog sat down", "a cat and the dog", "dog dog dog"]


def found(*datasets):
    report = examine(*datasets, seconds=3600)
    return {finding.kind: finding.evidence for finding in report.findings}


def source(start, size):
    return Dataset.range(start, start + size).shuffle(size)


def test_a_source_that_is_used_up_early():
    large, small = source(100, 900), source(0, 30).filter(lambda n: n >= 0)
    assert "Source 2 is drawn about" in found(mix([large, small]))["unmixed"]
    assert "has 30 elements" in found(mix([large.repeat(), small]))["unmixed"]


@pytest.mark.parametrize(
    "build",
    [
        lambda large, small: mix([large.repeat(), small.repeat()]).take(500),
        lambda large, small: mix([large, small.repeat()], stop_on_empty_dataset=True),
        lambda large, small: mix([large, small], [0.9, 0.1]),
        lambda large, small: mix([large, small]).shuffle(1000),
        lambda large, small: mix([large, small]).take(50),
        lambda large, small: Dataset.choose_from_datasets([large, small], Dataset.range(2)),
    ],
)
def test_sound_mixes(build):
    assert "unmixed" not in found(build(source(100, 900), source(0, 100)))


def test_a_filter_for_each_of_many_classes():
    rows = source(0, 100)

    def balanced(classes):
        return mix([rows.filter(lambda n, k=k: n % classes == k) for k in range(classes)])

    assert found(balanced(10))["slow"] == "10 filters each read all of shuffle(100)."
    assert "slow" not in found(balanced(2))


def test_a_stale_cache_is_found_and_left_as_it_is(tmp_path):
    def cached(size=20, factor=1.0, first=0, shuffle=False):
        numbers = Dataset.range(first, first + size)
        numbers = numbers.shuffle(size) if shuffle else numbers
        pairs = numbers.map(lambda n: (tf.cast(n % 5, tf.float32) * factor, n))
        return pairs.cache(str(tmp_path / "cache")).shuffle(size)

    list(cached())
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for fresh in (cached(), cached(shuffle=True), cached(factor=1.000001)):
        assert "stale" not in found(fresh)
    assert "hold 20 rows, and the steps before it give 25" in found(cached(size=25))["stale"]
    assert "element[0] has other values" in found(cached(factor=255.0))["stale"]
    assert "element[1] has other values" in found(cached(first=5, shuffle=True))["stale"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_cache_of_a_random_choice_is_not_called_stale(tmp_path):
    def cached():
        return source(0, 1000).take(10).cache(str(tmp_path / "cache"))

    list(cached())
    report = examine(cached(), seconds=3600)
    assert "stale" not in [finding.kind for finding in report.findings]
    assert any("Not checked: the files of cache" in note for note in report.notes)


def test_two_vocabularies():
    def layer(texts):
        words = keras.layers.TextVectorization()
        words.adapt(texts)
        return words

    train = Dataset.from_tensor_slices(TEXTS).shuffle(4).batch(2)
    held = Dataset.from_tensor_slices(["the cat ran", "cat and dog"]).batch(2)
    words = layer(TEXTS)
    assert "get other ids" in found(train.map(words), held.map(layer(held)))["values"]
    for same in (words, layer(TEXTS)):
        assert "values" not in found(train.map(words), held.map(same))
