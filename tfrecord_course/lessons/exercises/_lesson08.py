"""Exercises for 08_queues_vs_datasets."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import Answer, Case, Exercise, Failure, Unexpected, expect
from tfrecord_course.lessons.exercises._fixtures import ENDLESS, elements, strings, write

tf1 = tf.compat.v1


def queue_batches(values: list[int]) -> tf.Tensor:
    row = tf1.train.slice_input_producer([values], num_epochs=2, shuffle=False)
    return tf1.train.batch(row, batch_size=4, allow_smaller_final_batch=True)


def queue_batches_starter(values: list[int]) -> tf.Tensor:
    row = tf1.train.slice_input_producer([values])
    return tf1.train.batch(row, batch_size=4)


def _drained(answer: Answer, values: list[int]) -> list[np.ndarray]:
    with tf.Graph().as_default(), tf1.Session() as session:
        batch = expect(answer(list(values)), tf.Tensor, "a tensor")
        session.run(tf1.local_variables_initializer())
        coordinator = tf.train.Coordinator()
        threads = tf1.train.start_queue_runners(session, coordinator)
        batches: list[np.ndarray] = []
        try:
            while len(batches) < 50:
                batches.append(session.run(batch, options=tf1.RunOptions(timeout_in_ms=10_000)))
        except tf.errors.OutOfRangeError:
            return batches
        finally:
            coordinator.request_stop()
            coordinator.join(threads)
    raise Unexpected("a queue that had not closed after 50 batches")


def _queue_faults(seen: Failure) -> Iterator[str]:
    [values] = seen.arguments
    if any(np.ndim(batch) == 0 for batch in seen.got):
        yield "The values come one at a time. Pass them through tf1.train.batch."
    if any(np.ndim(batch) != 1 for batch in seen.got):
        return
    got = [value for batch in seen.got for value in batch.tolist()]
    if not set(got) <= set(values):
        yield "These are not the given numbers. The producer has to read the argument, values."
        return
    sizes = [len(batch) for batch in seen.got]
    if got != (values * 50)[: len(got)]:
        yield "The values are shuffled, as by shuffle_batch or a producer without shuffle=False."
    if sizes[0] != min(4, len(got)):
        yield f"A batch holds {sizes[0]} values, not 4."
    elif len(got) <= len(values):
        yield "The values come round only once. They should come twice: num_epochs=2."
    elif len(got) > 2 * len(values):
        yield f"There are {len(got)} values, which is more than two epochs."
    elif len(got) < 2 * len(values):
        yield "The last batch, which is not full, is thrown away. See allow_smaller_final_batch."


CHANGE = Exercise(
    "08.1",
    queue_batches,
    lambda _: [
        Case((values,), [np.array(batch, np.int32) for batch in batches])
        for values, batches in [
            ([3, 1, 4, 5, 9, 2, 6], [[3, 1, 4, 5], [9, 2, 6, 3], [1, 4, 5, 9], [2, 6]]),
            ([9, -9], [[9, -9, 9, -9]]),
            ([7], [[7, 7]]),
        ]
    ],
    hints=[
        "Three defaults are in your way: two of the producer's, and one of batch's.",
        "The producer needs num_epochs=2 and shuffle=False. "
        "batch needs allow_smaller_final_batch=True.",
    ],
    starter=queue_batches_starter,
    observe=_drained,
    diagnose=_queue_faults,
    errors={
        r"had not closed": "Without num_epochs, a producer never stops.",
        r"unexpected keyword argument '(num_epochs|shuffle|allow_smaller_final_batch)'": (
            "num_epochs and shuffle belong to the producer, allow_smaller_final_batch to batch."
        ),
    },
)


def translated(paths: list[str]) -> tf.data.Dataset:
    records = tf.data.TFRecordDataset(paths)
    return records.repeat(2).batch(3, drop_remainder=True)


def _batches(answer: Answer, paths: list[str], files: list[str]) -> list[Any]:
    return elements(answer(list(paths)))


def _files(folder: Path, files: list[str], batches: list[str], special: str = "") -> Case:
    """Each letter is a record. The files' names count down, so sorting them changes the order."""
    folder.mkdir()
    paths = [write(folder / str(9 - i), map(str.encode, file)) for i, file in enumerate(files)]
    given = f"files that hold {[list(file) for file in files]}"
    return Case((paths, files), [strings(batch) for batch in batches], given, special)


def _translation_faults(seen: Failure) -> Iterator[str]:
    _, files = seen.arguments
    if any(batch.ndim != 1 for batch in seen.got):
        yield "The elements are not batches of records. Batch exactly once, by 3."
        return
    got = "".join(item.decode() for batch in seen.got for item in batch)
    sizes = [len(batch) for batch in seen.got]
    epoch = "".join(files)
    if not set(got) <= set(epoch):
        yield "The elements are not the files' records. TFRecordDataset(paths) reads those."
    elif set(got) <= set(files[0]):
        yield "Only the first file is read."
    elif max(sizes) != 3:
        yield f"A batch holds {max(sizes)} records, not 3."
    elif len(got) <= len(epoch):
        yield "There is only one epoch. num_epochs=2 is repeat(2)."
    elif len(got) > 2 * len(epoch):
        yield "There are more than two epochs. num_epochs=2 is repeat(2)."
    elif min(sizes[:-1]) < 3 or got == epoch[: len(epoch) // 3 * 3] * 2:
        yield "No batch runs across the end of an epoch, as a queue's do. Repeat before you batch."
    elif got != (epoch * 2)[: len(got)]:
        yield "The records are out of order. The queue reads each file whole, in the order given."
    if sizes[-1] < 3 == max(sizes):
        yield "A short last batch is kept. tf1.train.batch drops it: drop_remainder=True."


WRITE = Exercise(
    "08.2",
    translated,
    lambda folder: [
        _files(folder / "a", ["ab", "cdefg"], ["abc", "def", "gab", "cde"]),
        _files(folder / "b", ["", "é가"], ["é가é"], "an empty file"),
        _files(folder / "c", [""], [], "there are no records"),
    ],
    hints=[
        "The batch queue knows nothing of epochs. And what does it do with a last, short batch?",
        "Read the files, repeat(2), and then batch(3, drop_remainder=True).",
    ],
    observe=_batches,
    diagnose=_translation_faults,
    errors={
        r"Could not parse example input": "The old pipeline parses nothing. Batch the raw records.",
        **ENDLESS,
    },
)


def read_pairs(names: list[str], labels: list[int]) -> list[tuple[bytes, int]]:
    pairs = []
    with tf.Graph().as_default(), tf1.Session() as session:
        name, label = tf1.train.slice_input_producer(
            [names, labels],
            num_epochs=1,
            shuffle=False,
        )
        session.run(tf1.local_variables_initializer())
        coordinator = tf.train.Coordinator()
        threads = tf1.train.start_queue_runners(session, coordinator)
        try:
            while True:
                one_name, one_label = session.run([name, label])
                pairs.append((one_name, one_label))
        except tf.errors.OutOfRangeError:
            return pairs
        finally:
            coordinator.request_stop()
            coordinator.join(threads)


def read_pairs_starter(names: list[str], labels: list[int]) -> list[tuple[bytes, int]]:
    pairs = []
    with tf.Graph().as_default(), tf1.Session() as session:
        name, label = tf1.train.slice_input_producer(
            [names, labels],
            num_epochs=1,
            shuffle=False,
        )
        session.run(tf1.global_variables_initializer())
        coordinator = tf.train.Coordinator()
        threads = tf1.train.start_queue_runners(session, coordinator)
        try:
            while True:
                pairs.append((session.run(name), session.run(label)))
        except tf.errors.OutOfRangeError:
            return pairs
        finally:
            coordinator.request_stop()
            coordinator.join(threads)


def _pairs(names: list[str], labels: list[int], special: str = "") -> Case:
    expected = [(name.encode(), label) for name, label in zip(names, labels, strict=True)]
    return Case((names, labels), expected, special=special)


def _pair_faults(seen: Failure) -> Iterator[str]:
    names, labels = zip(*seen.expected, strict=True)
    if not isinstance(seen.got, list) or not seen.got:
        return
    if any(not isinstance(pair, list | tuple) or len(pair) != 2 for pair in seen.got):
        yield "The items are not (name, label) pairs."
        return
    got = [(name, np.asarray(label).item()) for name, label in seen.got]
    if got == list(zip(names[::2], labels[1::2], strict=False)):
        yield (
            "Each name has the next name's label, and half are gone: every session.run dequeues. "
            "Fetch both in one."
        )
    elif got in (seen.expected[::2], seen.expected[1::2]):
        yield "Every other pair is gone. Each session.run dequeues, so run it once for a pair."
    elif got == list(zip(labels, names, strict=True)):
        yield "Each pair is the wrong way round. The name comes first."


REPAIR = Exercise(
    "08.3",
    read_pairs,
    lambda _: [
        _pairs(["dog", "cat", "펭귄", "", "eel", "ant"], [3, 1, 4, 0, 5, 9]),
        _pairs(["one", "two", "one"], [-1, 2, -1], "an odd number of pairs, one of them twice"),
    ],
    hints=[
        "Where does num_epochs keep its count? And how often does one turn of the loop dequeue?",
        "Run tf1.local_variables_initializer(), and fetch both in one session.run([name, label]).",
    ],
    starter=read_pairs_starter,
    diagnose=_pair_faults,
    errors={
        r"(FailedPrecondition|NotFound)Error.*epochs": (
            "The counter of num_epochs is a local variable, and is not initialised when the "
            "threads start. Run tf1.local_variables_initializer() after the producer is built, "
            "and before the threads start."
        ),
        r"\.run\(\s*\w+\s*,\s*\w+\s*\)": (
            "The second argument of session.run is a feed_dict. Put both tensors in one list: "
            "session.run([name, label])."
        ),
        r"append\(\) takes exactly one argument": "A pair needs its own brackets: append((a, b)).",
    },
)
