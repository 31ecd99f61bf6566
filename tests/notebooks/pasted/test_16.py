"""Lesson 16's code on other data."""

import io
import logging
import os
import socket
import ssl
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import dask
import distributed
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

NAMES = ("encode", "payloads", "write", "deal", "ids_in", "shuffle_pile", "plan", "write_shard")
IMPORTS = {
    **{module.__name__: module for module in (io, logging, os, time, uuid, dask)},
    **{"Callable": Callable, "Iterable": Iterable, "Iterator": Iterator},
    **{"Path": Path, "Image": Image},
}


@pytest.fixture
def lesson(paste, tmp_path):
    source = tmp_path / "colour.npy"
    np.save(source, np.random.default_rng(0).integers(256, size=(23, 5, 7, 3), dtype=np.uint8))
    return paste("16", *NAMES, source=source, **IMPORTS)


def first_task(lesson, folder, rows):
    return lesson.plan(folder)[0] | {"rows": rows}


@pytest.mark.parametrize("count", [0, 2, 23])
def test_two_passes_keep_every_record_even_if_piles_stay_empty(count, lesson, tmp_path):
    piles, shards = ([tmp_path / f"{kind}-{n}" for n in range(5)] for kind in ("pile", "shard"))
    lesson.deal(lesson.payloads(tmp_path / "colour.npy", 0, count), piles, seed=0)
    for number, (pile, shard) in enumerate(zip(piles, shards, strict=True)):
        lesson.shuffle_pile(pile, shard, seed=number + 1)
    assert sorted(lesson.ids_in(shards)) == list(range(count))
    assert count < 23 or lesson.ids_in(shards).tolist() != lesson.ids_in(piles).tolist()


def test_200_piles_leave_room_under_a_limit_of_256_open_files(lesson, tmp_path):
    resource = pytest.importorskip("resource")
    piles = [tmp_path / f"pile-{number}" for number in range(200)]
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 210, limits[1]))
    try:
        lesson.deal(lesson.payloads(tmp_path / "colour.npy", 0, 23), piles, seed=0)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert sorted(lesson.ids_in(piles)) == list(range(23))


@pytest.mark.parametrize("scheme", ["", "ram://"], ids=["on a disk", "at a URL"])
@pytest.mark.parametrize("rows", [(3, 3), (4, 23)])
def test_a_task_can_run_twice(scheme, rows, lesson, tmp_path):
    folder = f"{scheme}{tmp_path.name}" if scheme else str(tmp_path / "job")
    for _ in range(2):
        lesson.write_shard(first_task(lesson, folder, rows))
    assert lesson.ids_in(tf.io.gfile.glob(f"{folder}/shards/*")).tolist() == list(range(*rows))
    assert tf.io.gfile.glob(f"{folder}/partial/*") == []


def test_no_pattern_among_the_shards_matches_a_half_written_file(lesson, tmp_path):
    with pytest.raises(IndexError):
        lesson.write_shard(first_task(lesson, str(tmp_path), (20, 30)))
    assert lesson.ids_in(list(tmp_path.glob("partial/*"))).tolist() == [20, 21, 22]
    assert list((tmp_path / "shards").iterdir()) == []


def test_the_cluster_speaks_only_to_a_holder_of_its_key(paste, tmp_path):
    def knock(_):
        """At this cluster's own three kinds of server. Dask greets whomever it lets in."""
        worker, greeted = distributed.get_worker(), []
        keyless = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        keyless.check_hostname, keyless.verify_mode = False, ssl.CERT_NONE
        with_key = worker.security.get_connection_args("worker")["ssl_context"]
        for address in (worker.scheduler.address, worker.address, worker.nanny):
            host, _, port = address.rpartition(":")
            assert host == "tls://127.0.0.1"
            for context in (keyless, with_key):
                try:
                    plain = socket.create_connection(("127.0.0.1", int(port)), timeout=60)
                    with context.wrap_socket(plain) as connection:
                        greeted.append(bool(connection.recv(1)))
                except (ssl.SSLError, ConnectionError):
                    greeted.append(False)
        return greeted

    cluster = {"Client": distributed.Client, "LocalCluster": distributed.LocalCluster}
    on_dask = paste("16", "on_dask", scratch=tmp_path, **cluster, **IMPORTS).on_dask
    with dask.config.set(temporary_directory=None):  # which on_dask changes
        assert on_dask(knock, [{}]) == [[False, True] * 3]
