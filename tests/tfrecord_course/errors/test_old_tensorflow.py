import importlib
import subprocess
import sys
import warnings

import tensorflow as tf

from tfrecord_course.lessons import estimator

from .kit import (
    Dataset,
    X,
    batches,
    write,
)

tf1 = tf.compat.v1


def test_moved_to_io(known):
    for name in ["FixedLenFeature", "parse_single_example", "decode_raw", "gfile"]:
        with known():
            getattr(tf, name)
        assert hasattr(tf.io, name)
    with known():
        print(tf.python_io)


def test_no_estimator(known):
    with known():
        print(tf.estimator)
    assert estimator.load().Estimator


def test_no_contrib(known):
    with known():
        print(tf.contrib)
    with known():
        importlib.import_module("tensorflow.contrib")


def test_no_session(known):
    for name in ["Session", "placeholder", "global_variables_initializer", "get_variable"]:
        with known():
            getattr(tf, name)
        assert hasattr(tf1, name)


def test_no_queues(known):
    with known():
        print(tf.train.string_input_producer)
    with known():
        print(tf.TFRecordReader)
    with known():
        tf1.train.string_input_producer([write()])
    with tf.Graph().as_default():
        assert tf1.train.string_input_producer(["data.tfrecord"]).dtypes == [tf.string]


def test_other_old_name(known):
    with known():
        print(tf.app)
    with known():
        print(tf.random_uniform)
    with known():
        print(tf.image.resize_images)
    with known():
        print(tf.train.AdamOptimizer)
    assert tf1.app and tf1.train.AdamOptimizer
    with known("another module"):
        print(tf.Example)
    with known("MNIST"):
        importlib.import_module("tensorflow.examples.tutorials")


def test_old_iterator(known):
    with known():
        Dataset.range(2).make_one_shot_iterator()
    with known():
        print(Dataset.range(2).batch(1).output_shapes)
    with known():
        tf1.data.make_initializable_iterator(Dataset.range(2))
    assert next(iter(Dataset.range(2))) == 0
    with known():
        print(tf.data.Iterator.from_structure)
    with known("cannot be called"):
        tf.data.Iterator(batches())


def test_dimension_value(known):
    with known():
        print(tf.zeros(3).shape[0].value)
    assert tf.zeros(3).shape[0] == 3


def test_loop_in_session(known):
    with known(), tf.Graph().as_default():
        list(Dataset.range(2))
    assert len(list(Dataset.range(2))) == 2


def test_graph_code_in_eager(known):
    with known():
        tf1.placeholder(tf.float32)
    with known():
        tf1.Session(graph=tf.Graph()).run(tf.constant(1))
    with known():
        tf.constant(1).eval()
    with tf.Graph().as_default(), tf1.Session() as session:
        assert session.run(tf.constant(1)) == 1


def test_queue_closed(known):
    with tf.Graph().as_default(), tf1.Session() as session:
        queue = tf1.FIFOQueue(1, tf.int32)
        session.run(queue.close())
        with known():
            session.run(queue.dequeue())


def test_queue_waits(known):
    with tf.Graph().as_default(), tf1.Session() as session:
        [number] = tf1.train.slice_input_producer([[10]])
        with known():
            session.run(number, options=tf1.RunOptions(timeout_in_ms=50))
        coordinator = tf.train.Coordinator()
        threads = tf1.train.start_queue_runners(session, coordinator)
        assert session.run(number) == 10
        coordinator.request_stop()
        coordinator.join(threads)


def test_not_initialised(known):
    with tf.Graph().as_default(), tf1.Session() as session:
        number = tf1.train.limit_epochs(tf.constant(1), 1)
        iterator = tf1.data.make_initializable_iterator(Dataset.range(2))
        with known():
            session.run(number)
        with known():
            session.run(iterator.get_next())
        session.run([tf1.local_variables_initializer(), iterator.initializer])
        assert session.run([number, iterator.get_next()]) == [1, 0]


def test_feeding(known):
    with tf.Graph().as_default(), tf1.Session() as session:
        x = tf1.placeholder(tf.float32, [None, 3])
        with known():
            session.run(x + 1)
        with known():
            session.run(x, {x: tf.constant(X)})
        with known():
            session.run(x, {x: X[0]})
        assert session.run(x, {x: X}).shape == (8, 3)


def test_two_graphs(known):
    with tf.Graph().as_default():
        outside = tf.constant(1)
    with tf.Graph().as_default():
        with known():
            tf.add(outside, tf.constant(1))
        assert tf.add(tf.constant(1), tf.constant(1)).dtype == tf.int32


def test_none_for_tensor(known):
    with known(), tf.Graph().as_default():
        tf.subtract(tf.constant(1.0), None)


def test_fetching(known):
    with tf.Graph().as_default(), tf1.Session() as session:
        with known():
            session.run(Dataset.range(2))
        assert session.run(tf1.data.make_one_shot_iterator(Dataset.range(2)).get_next()) == 0


def test_one_shot_state(known):
    with tf.Graph().as_default(), tf1.Session() as session:
        count = tf1.placeholder(tf.int64, [])
        with known():
            tf1.data.make_one_shot_iterator(Dataset.range(count))
        iterator = tf1.data.make_initializable_iterator(Dataset.range(count))
        session.run(iterator.initializer, {count: 2})
        assert session.run(iterator.get_next()) == 0


def test_input_fn(known):
    def model_fn(features, labels, mode):
        return estimator.load().EstimatorSpec(mode, predictions=features)

    predictor = estimator.load().Estimator(model_fn, "run")
    with known():
        list(predictor.predict(batches()))
    assert len(list(predictor.predict(lambda: batches()))) == 8


def test_no_open_session(known):
    with tf.Graph().as_default():
        one = tf.constant(1)
        with tf1.Session() as session:
            assert one.eval() == 1
        with known():
            one.eval()
        with known():
            session.run(one)


def test_graph_reused(known):
    with tf.Graph().as_default() as graph:
        weight = tf1.get_variable("weight", [])
        with known():
            tf1.get_variable("weight", [])
        with tf1.variable_scope("", reuse=tf1.AUTO_REUSE):
            assert tf1.get_variable("weight", []) is weight
        graph.finalize()
        with known("after the session"):
            tf.constant(1)


def test_not_in_graph(known):
    with tf.Graph().as_default() as graph:
        with known():
            graph.get_tensor_by_name("one:0")
        with known():
            tf1.train.Saver()
        assert tf.constant(1, name="one") is graph.get_tensor_by_name("one:0")


def test_queue_shapes(known):
    with tf.Graph().as_default():
        row = tf1.placeholder(tf.float32, [None])
        with known():
            tf1.train.batch([row], 2)
        assert tf1.train.batch([row], 2, dynamic_pad=True).shape.as_list() == [2, None]


def test_argument_order(known):
    with known():
        tf.split(1, 3, X)
    assert len(tf.split(X, 3, 1)) == 3


def test_eager_too_late(known):
    script = "import tensorflow.compat.v1 as tf; tf.disable_eager_execution(); tf.constant(1)"
    command = [sys.executable, "-c", f"{script}; tf.enable_eager_execution()"]
    with known():
        warnings.warn(subprocess.run(command, capture_output=True, text=True).stderr, stacklevel=1)
