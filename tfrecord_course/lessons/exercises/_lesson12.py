"""Exercises for 12_scaling_out. None of them starts a server."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import (
    Answer,
    Case,
    Exercise,
    Facts,
    Failure,
    Unexpected,
    expect,
)
from tfrecord_course.lessons.exercises._fixtures import elements, mixes, write


def my_share(paths: list[str], workers: int, index: int) -> tf.data.Dataset:
    if len(paths) >= workers:
        return tf.data.TFRecordDataset(paths[index::workers])
    return tf.data.TFRecordDataset(paths).shard(workers, index)


def my_share_starter(paths: list[str], workers: int, index: int) -> tf.data.Dataset:
    return tf.data.TFRecordDataset(paths).shard(workers, index)


def _share_under(seed: int, answer: Answer, paths: list[str], *place: int) -> list[bytes]:
    own_seed = tf.compat.v1.random.get_seed(1)[0]
    tf.random.set_seed(seed)  # separate machines do not shuffle alike
    try:
        share = elements(answer(list(paths), *place))
    finally:
        tf.random.set_seed(own_seed)
    if any(np.ndim(element) for element in share):
        raise Unexpected("batches", "The task asks for single records.")
    if any(element.item() in map(os.fsencode, paths) for element in share):
        raise Unexpected("file names", "The names are shared out, not read. Use TFRecordDataset.")
    return [element.item() for element in share]


def _shares(answer: Answer, folder: Path, files: int, workers: int) -> Facts:
    folder.mkdir()
    stored = [[bytes([file, number]) for number in range(7)] for file in range(files)]
    paths = [write(folder / str(file), records) for file, records in enumerate(stored)]
    shares = [_share_under(index, answer, paths, workers, index) for index in range(workers)]
    arrivals = Counter(payload for share in shares for payload in share)
    readers = Counter(file for share in shares for file in {payload[0] for payload in share})
    elsewhere = [_share_under(seed, answer, paths, workers, 0) for seed in (100, 101)]
    return Facts(
        {
            "records that nobody gets": 7 * files - len(arrivals),
            "records that come twice": sum(count > 1 for count in arrivals.values()),
            "workers without records": shares.count([]),
            "files that are split": sum(count > 1 for count in readers.values()),
            "files that nobody reads": files - len(readers),
            "depends on chance": any(set(share) != set(shares[0]) for share in elsewhere),
            "all get the same": workers > 1 and all(share == shares[0] for share in shares),
        }
    )


def _sharing(folder: Path, files: int, workers: int, special: str = "") -> Case:
    zeros = ["records that nobody gets", "records that come twice", "workers without records"]
    if files >= workers:
        zeros.append("files that are split")
    arguments = folder / f"{files}-{workers}", files, workers
    given = f"{files} files of 7 records, {workers} workers"
    return Case(arguments, Facts(dict.fromkeys(zeros, 0)), given, special)


def _share_faults(seen: Failure) -> Iterator[str]:
    _, files, workers = seen.arguments
    if seen.got["depends on chance"]:
        yield (
            "A worker's share depends on chance, and machines do not shuffle alike. Nothing may "
            "be shuffled before shard, and list_files shuffles unless you pass shuffle=False."
        )
    elif seen.got["all get the same"]:
        yield "Every worker gets the same records. The share has to depend on index."
    elif seen.got["records that come twice"]:
        yield "Some records go to more than one worker. The shares overlap."
    elif seen.got["workers without records"] and files < workers:
        yield "With too few files, some worker gets nothing. Shard by record then."
    elif seen.got["files that nobody reads"]:
        yield "Some files go to no worker. Deal them all out in turn: paths[index::workers]."
    elif seen.got["records that nobody gets"]:
        yield "Every file is opened, but records are lost, as when both kinds of shard are applied."
    elif seen.got["workers without records"]:
        yield "A worker gets nothing, though there are files enough. Deal them out in turn."
    elif files == workers:
        yield "It shards by record when there is exactly one file for each worker. That is enough."
    else:
        yield "It shards by record, though there are enough files for each worker to have its own."


CHANGE = Exercise(
    "12.1",
    my_share,
    lambda folder: [
        _sharing(folder, 9, 4),
        _sharing(folder, 2, 3, "there are fewer files than workers"),
        _sharing(folder, 3, 3, "there is one file for each worker"),
        _sharing(folder, 1, 1, "there is one worker"),
    ],
    hints=[
        "Compare len(paths) with workers. What would a worker get if there were too few files?",
        "With enough files, read paths[index::workers]. Otherwise keep the line that is there.",
    ],
    starter=my_share_starter,
    observe=_shares,
    diagnose=_share_faults,
    errors={
        r"'list' object has no attribute 'shard'": "paths is a list. Slice it: [index::workers].",
        r"Index must be between|Number of shards must be": "shard takes (workers, index).",
        r"slice step cannot be zero": "The slice is [index::workers]: the start, then the step.",
        r"`filenames`.*(tf\.string|float)": "A worker has no files. Shard by record then.",
    },
)


def tf_config(hosts: list[str], me: str, port: int) -> str:
    names = sorted(hosts)
    cluster = {"worker": [f"{name}:{port}" for name in names]}
    task = {"type": "worker", "index": names.index(me)}
    return json.dumps({"cluster": cluster, "task": task})


def _decoded(answer: Answer, hosts: list[str], me: str, port: int) -> Any:
    text = expect(answer(list(hosts), me, port), str, "a string of JSON")
    try:
        return json.loads(text)
    except ValueError:
        raise Unexpected(f"text that is not JSON: {text[:200]}") from None


def _machine(hosts: list[str], me: str, port: int, workers: list[str], index: int) -> Case:
    task = {"type": "worker", "index": index}
    return Case((hosts, me, port), {"cluster": {"worker": workers}, "task": task})


def _config_faults(seen: Failure) -> Iterator[str]:
    hosts, me, port = seen.arguments
    right, got = seen.expected["cluster"]["worker"], seen.got["cluster"]["worker"]
    if got != right:
        if sorted(got) == sorted(hosts):
            yield 'The addresses have no port. Each is "host:port".'
        elif got == [f"{host}:{port}" for host in hosts]:
            yield "The hosts are not sorted, so machines given another order would disagree."
        elif got == sorted(right):
            yield 'The addresses are sorted with their ports, so "gpu10:" comes before "gpu1:".'
        elif len(got) == len(right) and sorted(got) != sorted(right):
            yield f"An address is {got[0]!r}, and should be like {right[0]!r}."
    index, place = seen.got["task"]["index"], seen.expected["task"]["index"]
    if not isinstance(index, int):
        yield "The index is a number: this machine's place in the sorted list."
    elif index != place and got == right:
        yield f"The index is {index}. Counting from 0, {me!r} is at {place} in the sorted list."
    if seen.got["task"]["type"] != "worker":
        yield 'Every task has the type "worker".'


WRITE = Exercise(
    "12.2",
    tf_config,
    lambda _: [
        _machine(["ada", "bo"], "bo", 2222, ["ada:2222", "bo:2222"], 1),
        _machine(["cy", "ada", "bo"], "ada", 7, ["ada:7", "bo:7", "cy:7"], 0),
        _machine(["gpu10", "cpu", "gpu1"], "gpu10", 80, ["cpu:80", "gpu1:80", "gpu10:80"], 2),
        _machine(["solo"], "solo", 1, ["solo:1"], 0),
    ],
    hints=[
        "Every machine must describe the same cluster in the same order. Only the task differs.",
        'Sort the hosts, then return json.dumps({"cluster": {"worker": [...]}, '
        '"task": {"type": "worker", "index": ...}}).',
    ],
    observe=_decoded,
    diagnose=_config_faults,
    errors={
        r"type dict|is not JSON": "TF_CONFIG holds JSON text, which json.dumps makes.",
        r"can only concatenate str": 'The port is a number. Write f"{host}:{port}".',
        r"is not in list": "A name and an address differ by the port. Look for me among names.",
        r"'NoneType' object (is not iterable|has no attribute 'index')": (
            "The list is None. list.sort() returns None, and sorted(hosts) the sorted list."
        ),
    },
)


def worker_loss(errors: tf.Tensor, global_batch: int) -> tf.Tensor:
    row_losses = tf.reduce_mean(tf.square(errors), axis=1)
    return tf.reduce_sum(row_losses) / global_batch


def worker_loss_starter(errors: tf.Tensor, global_batch: int) -> tf.Tensor:
    return tf.reduce_mean(tf.square(errors))


def _own_mean(errors: tf.Tensor, global_batch: int) -> tf.Tensor:
    """Each worker taking the mean of its own part. Sum the rows, and divide by global_batch."""
    return tf.reduce_mean(tf.square(errors))


def _half_of_own_mean(errors: tf.Tensor, global_batch: int) -> tf.Tensor:
    """Halving each worker's mean, which is right only for two parts of equal size."""
    return tf.reduce_mean(tf.square(errors)) / 2


def _divided_twice(errors: tf.Tensor, global_batch: int) -> tf.Tensor:
    """Dividing a mean by global_batch, so that the rows are divided twice. Sum over the rows."""
    return tf.reduce_mean(tf.square(errors)) / global_batch


def _columns_summed(errors: tf.Tensor, global_batch: int) -> tf.Tensor:
    """Summing a row's errors. global_batch counts rows, so average over the columns first."""
    return tf.reduce_sum(tf.square(errors)) / global_batch


def _axes_swapped(errors: tf.Tensor, global_batch: int) -> tf.Tensor:
    """Dividing by the number of rows, as a mean along axis 0 does, and not of columns."""
    return tf.reduce_sum(tf.reduce_mean(tf.square(errors), axis=0)) / global_batch


def _never_divided(errors: tf.Tensor, global_batch: int) -> tf.Tensor:
    """Summing all the squares, without dividing by the rows or the columns."""
    return tf.reduce_sum(tf.square(errors))


def _rows_never_divided(errors: tf.Tensor, global_batch: int) -> tf.Tensor:
    """Summing the rows' means, without dividing by global_batch."""
    return tf.reduce_sum(tf.reduce_mean(tf.square(errors), axis=1))


def _not_squared(errors: tf.Tensor, global_batch: int) -> tf.Tensor:
    """Averaging the errors without squaring them."""
    return tf.reduce_sum(tf.reduce_mean(errors, axis=1)) / global_batch


def _squared_last(errors: tf.Tensor, global_batch: int) -> tf.Tensor:
    """Squaring a sum of errors. Square each error first."""
    return tf.square(tf.reduce_sum(tf.reduce_mean(errors, axis=1))) / global_batch


def _summed(answer: Answer, parts: list[list[list[float]]]) -> Any:
    tensors = [tf.reshape(tf.constant(part, tf.float32), [-1, len(parts[0][0])]) for part in parts]
    losses = [answer(errors, sum(map(len, parts))) for errors in tensors]
    for loss in losses:
        if expect(loss, tf.Tensor, "a tensor").shape != []:
            raise Unexpected(
                f"a tensor of shape {loss.shape}", "A loss is one number. Sum the rows."
            )
    return tf.add_n(losses)


def _workers(parts: list, loss: float, special: str = "") -> Case:
    given = f"workers with the errors {parts}; their losses are added"
    return Case((parts,), np.float32(loss), given, special)


def _loss_faults(seen: Failure) -> Iterator[str]:
    if np.isnan(seen.got) and [] in seen.arguments[0]:
        yield "With an empty part the total is NaN, as a mean over no rows is. Sum over the rows."


REPAIR = Exercise(
    "12.3",
    worker_loss,
    lambda _: [
        _workers([[[1, 3, -1, 1], [2, 2, 0, 4]], [[1, -7, 3, 1]]], 8),
        _workers([[[2], [2], [2]], [[6]], [[7]]], 19.4, "three workers, and one column"),
        _workers([[[-3, 3, 3]], [], [[1, 1, 1]]], 5, "one worker's part is empty"),
    ],
    hints=[
        "The strategy adds up what the workers return, and a sum of means is not the mean. "
        "But global_batch counts rows, not single errors.",
        "Take each row's mean with axis=1, sum those, and divide by global_batch.",
    ],
    starter=worker_loss_starter,
    observe=_summed,
    mistakes=[
        _own_mean,
        _half_of_own_mean,
        _divided_twice,
        _columns_summed,
        _axes_swapped,
        _never_divided,
        _rows_never_divided,
        _not_squared,
        _squared_last,
    ],
    diagnose=_loss_faults,
    errors={
        mixes("int(32|64)"): (
            "An integer tensor, such as a size, meets another dtype. Use tf.cast."
        ),
    },
)
