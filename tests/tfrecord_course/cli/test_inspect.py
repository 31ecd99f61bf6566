"""tfrecord-course inspect."""

import json
import os
import subprocess
import sys

import pytest
import tensorflow as tf

from tfrecord_course import cli, records

CONTROLS = "\x1b[2J\x9b31m\r\n\x07\x7f\u202e"


def example(**values):
    message = tf.train.Example()
    for name, value in values.items():
        kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(value)]
        getattr(message.features.feature[name], kind).value.append(value)
    return message.SerializeToString()


@pytest.fixture
def inspect(capsys):
    def run(*arguments):
        return cli.main(["inspect", *map(str, arguments)]), *capsys.readouterr()

    return run


@pytest.fixture
def shards(tmp_path):
    payloads = [example(xmax=0.25, 이름=b"Ada"), example(xmax=412.0), example(xmax=float("inf"))]
    return records.write_shards(payloads, tmp_path / "out", shard_bytes=1)


def test_what_is_printed(inspect, shards):
    status, out, err = inspect(*shards)
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert (status, err) == (0, "")
    assert lines[0].startswith("3 record(s) in 3 file(s)")
    assert lines[-2].startswith("xmax float32 1 0 0")
    assert lines[-2].endswith("0.25 to 412, and 1 NaN or inf 0.25")
    assert lines[-1].startswith("이름 bytes 0 to 1 2 0")
    assert lines[-1].endswith("text 'Ada'")


def test_the_json_is_strict_and_its_parser_runs(inspect, shards):
    status, out, _ = inspect(shards[0].parent, "--json")
    facts = json.loads(out, parse_constant=pytest.fail)
    assert (status, facts["damage"], facts["records"]) == (0, None, 3)
    assert facts["files"] == dict.fromkeys(map(str, shards), "")
    xmax = facts["features"]["xmax"]
    assert (xmax["dtype"], xmax["min_value"], xmax["max_value"]) == ("float32", 0.25, 412)
    exec(facts["parser_source"], scope := {"tf": tf})
    assert scope["parse"](records.index(shards)[1])["xmax"] == 412


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (
            lambda path: path.write_bytes(path.read_bytes()[:-1]),
            "record 0, offset 0: the file ends",
        ),
        (lambda path: path.write_bytes(b""), "the manifest lists 1"),
        (lambda path: path.unlink(), "it is missing"),
    ],
)
def test_damage_exits_with_1(inspect, shards, harm, cause):
    harm(shards[1])
    for source in (shards[1], shards[1].parent):
        status, out, err = inspect(source)
        assert (status, out, cause in err) == (1, "", True)
        status, out, _ = inspect(source, "--json")
        assert (status, json.loads(out)["damage"]["path"]) == (1, str(shards[1]))


def test_an_incomplete_series_exits_with_1_unless_it_is_meant(inspect, shards):
    shards[1].unlink()
    shards[1].with_name("manifest.json").unlink()
    for source in ([shards[0].parent], shards[::2]):
        status, _, err = inspect(*source)
        assert (status, "missing is 00001" in err, "--partial" in err) == (1, True, True)
        assert inspect(*source, "--partial")[0] == 0


def test_a_source_without_records_exits_with_2(inspect, shards, tmp_path):
    (tmp_path / "empty").mkdir()
    for source in (tmp_path / "empty", tmp_path / "out/typo", tmp_path / "*.gz", "gs://a/b"):
        status, out, err = inspect(source)
        assert (status, out, err.startswith("tfrecord-course: ")) == (2, "", True)


def test_the_limit_on_a_record_can_be_set(inspect, shards):
    assert "over the limit of 5" in inspect(shards[0], "--max-record-bytes", 5)[2]


@pytest.mark.parametrize(
    ("payloads", "said"), [([], "no records"), ([b"hi"], "First record: 'hi'")]
)
def test_files_without_features(inspect, tmp_path, payloads, said):
    status, out, _ = inspect(*records.write_shards(payloads, tmp_path / "out"))
    assert (status, said in out) == (0, True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such file names")
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_no_control_character_reaches_the_terminal(inspect, tmp_path, flags):
    payload = example(**{f"key{CONTROLS}": "\x9b\x7f\r\n\u202e".encode()})
    (shard,) = records.write_shards([payload], tmp_path / "out")
    (tmp_path / "in").mkdir()
    path = shard.rename(tmp_path / "in" / f"a{CONTROLS}-0-of-2".replace("\n", ""))
    (tmp_path / "in" / f"beam-temp-{CONTROLS}".replace("\n", "")).mkdir()
    sound = inspect(path.parent, "--partial", *flags)
    path.write_bytes(path.read_bytes()[:-1])
    results = [sound, inspect(path, *flags), inspect(f"{path}.absent", *flags)]
    assert [status for status, _, _ in results] == [0, 1, 2]
    assert "Passed over" in sound[1]
    for _, out, err in results:
        assert "[2J" in out + err
        assert (out + err).replace("\n", "").isprintable()


def test_it_needs_neither_tensorflow_nor_a_unicode_terminal(shards):
    code = (
        "import sys; from tfrecord_course import cli\n"
        "assert cli.main(sys.argv[1:]) == 0 and 'tensorflow' not in sys.modules"
    )
    out = subprocess.check_output(
        [sys.executable, "-c", code, "inspect", shards[0]],
        env={**os.environ, "PYTHONIOENCODING": "ascii"},
    )
    assert rb"\uc774\ub984" in out
