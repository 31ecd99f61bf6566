import numpy as np
import pytest
import tensorflow as tf

from tfrecord_course import records


def plain(values):
    return values.dtype, values.tolist()


def test_an_example():
    example = tf.train.Example()
    features = example.features.feature
    features["id"].int64_list.value.append(2**62 + 1)
    features["raw"].bytes_list.value.extend([b"a\0\0", b""])
    features["x"].float_list.value.extend([0.5, -2])
    features["none"].int64_list.SetInParent()
    features["untyped"].SetInParent()
    for extra in (b"", b"\x78\x01"):
        decoded = records.decode(example.SerializeToString() + extra)
        assert {name: plain(values) for name, values in decoded.items()} == {
            "id": (np.int64, [2**62 + 1]),
            "raw": (object, [b"a\0\0", b""]),
            "x": (np.float32, [0.5, -2]),
            "none": (np.int64, []),
            "untyped": (np.float32, []),
        }
    assert records.decode(b"") == {}


def test_a_sequence_example():
    example = tf.train.SequenceExample()
    example.context.feature["both"].int64_list.value.append(7)
    for name in ("both", "tokens"):
        for step in ([1, 2], [3]):
            example.feature_lists.feature_list[name].feature.add().int64_list.value.extend(step)
    decoded = records.decode(example.SerializeToString())
    assert decoded.pop("both").tolist() == [7]
    steps = {name: [step.tolist() for step in steps] for name, steps in decoded.items()}
    assert steps == {"both (steps)": [[1, 2], [3]], "tokens": [[1, 2], [3]]}


def test_other_payloads_are_refused():
    event = tf.compat.v1.Event(wall_time=1.5, step=3).SerializeToString()
    for payload in (b"some text", event, tf.io.serialize_tensor([1, 2]).numpy(), b"\x78\x01"):
        with pytest.raises(records.RecordError, match="neither an Example"):
            records.decode(payload)
    with pytest.raises(TypeError, match=r"\.numpy\(\)"):
        records.decode(tf.constant(b""))
