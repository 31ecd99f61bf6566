import io

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tfrecord_course import records, tables

LISTS = {"int64": "int64_list", "float32": "float_list", "bytes": "bytes_list"}
VALUES = {
    "int64": st.integers(-(2**63), 2**63 - 1),
    "float32": st.floats(width=32),
    "bytes": st.binary(),
}


def feature(dtype, values=()):
    return tf.train.Feature(**({LISTS[dtype]: {"value": values}} if dtype else {}))


def example(**features):
    return tf.train.Example(features={"feature": features}).SerializeToString()


def describe(folder, payloads):
    with tf.io.TFRecordWriter(str(folder / "a.tfrecord")) as writer:
        for payload in payloads:
            writer.write(payload)
    return records.describe(folder)


def parser(description, name="parse"):
    scope = {"tf": tf}
    exec(description.parser_source + description.batch_parser_source, scope)
    return scope[name]


def cell(dtype):
    typed = st.tuples(st.just(dtype), st.lists(VALUES[dtype], max_size=3))
    return typed | typed | st.just((None, []))


KEYS = {"n": "int64", "a/'b\"\n": "float32", "이름": "bytes"}
CONTEXTS = st.fixed_dictionaries({}, optional={k: cell(d) for k, d in KEYS.items()})
STEPS = st.fixed_dictionaries(
    {}, optional={k: st.lists(cell(d), max_size=3) for k, d in KEYS.items()}
)


def summary(cells):
    lengths = [len(values) for _, values in cells] or [0]
    return next((dtype for dtype, _ in cells if dtype), None), min(lengths), max(lengths)


def facts(features):
    return {name: (f.dtype, f.min_len, f.max_len) for name, f in features.items()}


def flat(tensor):
    return np.ravel(getattr(tensor, "flat_values", tensor)).tolist()


@pytest.mark.parametrize("kind", ["Example", "SequenceExample"])
@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(rows=st.lists(st.tuples(CONTEXTS, STEPS), min_size=1, max_size=4))
def test_the_facts_are_right_and_the_parser_returns_every_value(tmp_path_factory, kind, rows):
    payloads = []
    for context, steps in rows:
        message = tf.train.SequenceExample()
        for key, value in context.items():
            message.context.feature[key].CopyFrom(feature(*value))
        if kind == "SequenceExample":
            message.feature_lists.SetInParent()
            for key, cells in steps.items():
                message.feature_lists.feature_list[key].feature.extend(feature(*c) for c in cells)
        payloads.append(message.SerializeToString())
    found = describe(tmp_path_factory.mktemp("d"), payloads)
    assert (found.kind, found.records) == (kind, len(rows))
    assert facts(found.features) == {
        key: summary([context.get(key, (None, [])) for context, _ in rows])
        for key in {key for context, _ in rows for key in context}
    }
    assert facts(found.feature_lists) == {
        key: summary([c for _, steps in rows for c in steps.get(key, [])])
        for key in {key for _, steps in rows for key in steps if kind == "SequenceExample"}
    }
    parse = parser(found)
    for payload, (context, steps) in zip(payloads, rows, strict=True):
        parsed, lists = parse(payload) if kind == "SequenceExample" else (parse(payload), {})
        assert set(parsed) == {key for key, f in found.features.items() if f.dtype}
        assert set(lists) == {key for key, f in found.feature_lists.items() if f.dtype}
        for key, tensor in parsed.items():
            np.testing.assert_equal(flat(tensor), context.get(key, (None, []))[1])
        for key, tensor in lists.items():
            np.testing.assert_equal(flat(tensor), [v for c in steps.get(key, []) for v in c[1]])
    assert len(found.head()) == len(rows)
    batch = parser(found, "parse_batch")(tf.constant(payloads))
    parsed, lists, lengths = batch if kind == "SequenceExample" else (batch, {}, {})
    assert set(parsed) == {key for key, f in found.features.items() if f.dtype}
    for row, (context, steps) in enumerate(rows):
        for key, tensor in parsed.items():
            np.testing.assert_equal(flat(tensor[row]), context.get(key, (None, []))[1])
        for key, tensor in lists.items():
            unpadded = tensor[row, : lengths[key][row]] if key in lengths else tensor[row]
            np.testing.assert_equal(flat(unpadded), [v for c in steps.get(key, []) for v in c[1]])


def test_a_late_rare_key_and_a_late_conflict_are_found(tmp_path):
    usual = example(id=feature("int64", [1]), x=feature("float32", [1, 2]))
    odd = example(
        id=feature("bytes", [b"1"]), x=feature("float32", [1, 2]), y=feature("int64", [3])
    )
    found = describe(tmp_path, [usual] * 30_000 + [odd])
    assert found.features["id"].dtypes == {"int64": 30_000, "bytes": 1}
    assert found.features["y"].absent == 30_000
    assert "'id' conflicts" in repr(found)
    assert set(parser(found)(odd)) == set(parser(found)(usual)) == {"x", "y"}


def test_the_four_kinds_of_gap_are_counted(tmp_path):
    cells = [feature(None), feature("bytes"), feature("bytes", [b""]), feature("bytes", [b"a"])]
    found = describe(tmp_path, [example(), *(example(a=cell) for cell in cells)]).features["a"]
    assert (found.absent, found.empty, found.content) == (1, 3, "text")


def test_a_repeated_key_counts_once_as_in_tensorflow(tmp_path):
    joined = example(a=feature("int64", [1, 2])) + example(a=feature("int64", [3]))
    found = describe(tmp_path, [joined, example()])
    assert (found.features["a"].max_len, found.features["a"].absent) == (1, 1)


def test_numbers_that_are_not_packed(tmp_path):
    payload = bytes.fromhex("0a0d 0a0b 0a0161 1206 1a04 0801 0802")
    assert facts(describe(tmp_path, [payload]).features) == {"a": ("int64", 2, 2)}


@pytest.mark.parametrize(
    "payload",
    [
        b"plain text",
        tf.compat.v1.Event(wall_time=1.5, step=3).SerializeToString(),
        tf.io.serialize_tensor([1.0, 2.0]).numpy(),
        b"\x0a\x0e" + example(a=feature("int64", [1])),  # a list of Examples
    ],
    ids=["text", "event", "tensor", "nested"],
)
def test_other_payloads_are_not_taken_for_examples(tmp_path, payload):
    found = describe(tmp_path, [payload] * 3)
    assert (found.kind, found.records, found.features) == ("other", 3, {})
    assert parser(found)(payload) == payload


@pytest.mark.parametrize("extra", [b"\x78\x01", b"\x1a\x02hi", b"\xc5\x3e\x00\x00\x00\x00"])
def test_an_example_with_an_extra_field_is_an_example(tmp_path, extra):
    plain = example(a=feature("int64", [7]))
    found = describe(tmp_path, [plain, plain + extra, extra + plain])
    assert (found.kind, facts(found.features)) == ("Example", {"a": ("int64", 1, 1)})
    assert "2 record(s) have extra fields" in repr(found)
    assert parser(found)(plain + extra)["a"] == 7


def test_one_stray_payload_among_examples(tmp_path):
    found = describe(tmp_path, [example(a=feature("int64", [1]))] * 5 + [b"stray"])
    assert (found.kind, found.features["a"].min_len) == ("other", 1)
    assert "1 of the 6" in repr(found)


def test_an_empty_file_and_a_lone_shard_are_remarked_on(tmp_path):
    (tmp_path / "train-00001-of-00004").touch()
    text = repr(records.describe(tmp_path / "train-00001-of-00004"))
    assert "no records" in text
    assert "promise 4 shards" in text


def test_contents_shares_and_thumbnails(tmp_path):
    picture = io.BytesIO()
    Image.new("RGB", (640, 320), "red").save(picture, "PNG")
    contents = {
        "image": picture.getvalue(),
        "raw": np.arange(5000, dtype="float32").tobytes(),
        "tensor": tf.io.serialize_tensor([1, 2]).numpy(),
        "<b>": b"<script>",
    }
    found = describe(tmp_path, [example(**{k: feature("bytes", [v]) for k, v in contents.items()})])
    table = found.table()
    assert table["looks like"].tolist() == ["text", "PNG image", "raw bytes", "serialised tensor"]
    assert table["% of bytes"].idxmax() == "raw"
    assert "cannot be known" in repr(found)
    assert [(k, v.size) for k, v in found.thumbnails().items()] == [("0: image", (160, 80))]
    assert "&lt;b&gt;" in found._repr_html_()
    assert "<script>" not in found.head()._repr_html_()


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(cells=st.lists(cell("int64") | cell("float32"), min_size=1, max_size=5))
def test_the_range_is_exact_in_records_and_in_steps_even_if_types_conflict(tmp_path_factory, cells):
    payloads = [
        tf.train.SequenceExample(
            context={"feature": {"a": feature(*one)}},
            feature_lists={"feature_list": {"a": {"feature": [feature(*one)] * 2}}},
        ).SerializeToString()
        for one in cells
    ]
    found = describe(tmp_path_factory.mktemp("d"), payloads)
    numbers = [number for _, values in cells for number in values]
    finite = sorted(number for number in numbers if np.isfinite(number))
    for copies, facts in enumerate([found.features["a"], found.feature_lists["a"]], start=1):
        assert [facts.min_value, facts.max_value] == (finite[:1] + finite[-1:] or [None, None])
        assert facts.not_finite == copies * (len(numbers) - len(finite))


def test_one_pixel_count_among_fractions_stands_out(tmp_path):
    def record(xmax, score):
        return example(
            xmax=feature("float32", xmax),
            score=feature("float32", [score]),
            id=feature("int64", [2**63 - 1]),
            name=feature("bytes", [b"a"]),
        )

    usual = [record([0.1, 0.9], 1.0)] * 10_000
    found = describe(tmp_path, [*usual, record([0.5, 412], np.nan), *usual])
    assert found.table()["range"].to_dict() == {
        "id": f"only {2**63 - 1}",
        "name": "",
        "score": "only 1, and 1 NaN or inf",
        "xmax": "0.1 to 412",
    }


def test_a_manifest_tells_what_a_tables_wide_numbers_are(tmp_path):
    frame = pd.DataFrame({"kg": [39.1, None, -0.1], "id": np.array([2**64 - 1, 5, 6], np.uint64)})
    tables.write_table(frame, tmp_path / "a")
    found = records.describe(tmp_path / "a")
    assert found.table().loc[["kg", "id"], ["looks like", "range"]].to_numpy().tolist() == [
        ["float64", "-0.1 to 39.1"],
        ["uint64", f"5 to {2**64 - 1}"],
    ]
    assert found.notes == []
    tables.write_table(pd.DataFrame({"kg": [b"12345678"]}), tmp_path / "b", like=False)
    assert records.describe(tmp_path).features["kg"].min_value is None


def encoded(picture, kind="PNG"):
    picture.save(data := io.BytesIO(), kind)
    return data.getvalue()


def test_wav_is_told_from_webp_which_starts_alike(tmp_path):
    sound = tf.audio.encode_wav(tf.zeros([80, 1]), 8000).numpy()
    picture = encoded(Image.new("RGB", (8, 8)), "WEBP")
    found = describe(
        tmp_path, [example(a=feature("bytes", [sound]), b=feature("bytes", [picture]))]
    )
    assert found.table()["looks like"].tolist() == ["WAV audio", "WEBP image"]


def thumbnail(folder, picture):
    found = describe(folder, [example(a=feature("bytes", [encoded(picture)]))])
    ((caption, small),) = found.thumbnails().items()
    return caption, np.asarray(small)


@pytest.mark.parametrize(("dtype", "values"), [("uint8", [0, 1, 2]), ("uint16", [5, 2005, 4005])])
def test_greys_are_stretched_and_not_blended_and_the_caption_says_so(tmp_path, dtype, values):
    pixels = np.array([values], dtype).repeat(301, 1).repeat(50, 0)
    caption, shown = thumbnail(tmp_path, Image.fromarray(pixels))
    assert caption == f"0: a ({values[0]} to {values[2]})"
    assert np.unique(shown).tolist() == shown[0, [0, 80, 159], 0].tolist() == [0, 127, 255]


def test_colours_are_shown_as_they_are(tmp_path):
    flag = np.array([[[128, 0, 0], [1, 1, 1]]], np.uint8)
    np.testing.assert_equal(thumbnail(tmp_path, Image.fromarray(flag)), ("0: a", flag))


@pytest.mark.parametrize(("dtype", "said"), [("uint8", "one-byte"), ("float32", "of 4 bytes")])
def test_sizes_that_multiply_to_the_length_of_raw_bytes_are_named(tmp_path, dtype, said):
    def record(h, w, label):
        numbers = {"h": h, "w": w, "d": 3, "label": label}
        return example(
            **{name: feature("int64", [number]) for name, number in numbers.items()},
            pixels=feature("bytes", [np.ones((h, w, 3), dtype).tobytes()]),
            other=feature("bytes", [bytes(11)]),
        )

    fits, unknown = describe(tmp_path, [record(4, 5, 1), record(6, 7, 2)]).notes
    assert "'d' × 'h' × 'w' fits the length of 'pixels'" in fits
    assert said in fits
    assert "'other' cannot be known" in unknown


def test_a_file_sorted_by_its_label_is_remarked_on(tmp_path):
    def record(n):
        numbers = {"label": n // 7000, "mixed": n % 3, "id": n, "same": 1, "rare": int(n == 0)}
        return example(**{name: feature("int64", [number]) for name, number in numbers.items()})

    found = describe(tmp_path, map(record, range(21_000)))
    assert [name for name, facts in found.features.items() if facts.grouped] == ["label"]
    assert "sorted or grouped by 'label':" in found.notes[0]
