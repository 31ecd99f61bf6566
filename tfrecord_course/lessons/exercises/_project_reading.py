"""The project's last two stages: the pipeline, and the model."""

from collections.abc import Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from tfrecord_course.lessons.checker import Answer, Between, Case, Exercise, Facts, Failure, expect
from tfrecord_course.lessons.exercises._fixtures import (
    ENDLESS,
    IN_MAP_ERRORS,
    elements,
    record,
    write,
)
from tfrecord_course.lessons.sample_files import digits


def make_dataset(paths: list[str], training: bool) -> tf.data.Dataset:
    def parse(serialized: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        spec = {
            "image": tf.io.FixedLenFeature([], tf.string),
            "digit": tf.io.FixedLenFeature([], tf.int64),
        }
        row = tf.io.parse_single_example(serialized, spec)
        image = tf.io.decode_image(row["image"], 1, expand_animations=False)
        return tf.image.resize(image, [28, 28]) / 255, row["digit"]

    records = tf.data.TFRecordDataset(paths)
    if training:
        records = records.shuffle(2000)
    return records.map(parse).batch(32).prefetch(tf.data.AUTOTUNE)


def _shade(number: int) -> int:
    """Each test image is one flat grey, by which it can be told from the others."""
    return 255 - 3 * number


def _piped(answer: Answer, paths: list[str], training: bool) -> Facts:
    dataset = answer(list(paths), training)
    epochs = [elements(dataset), elements(dataset)]
    for batch in epochs[0]:
        expect(batch, tuple, "an (images, digits) pair")
    images, labels = max(epochs[0], key=lambda batch: np.size(batch[1]))
    shades = [np.hstack([x.reshape(np.size(y), -1)[:, 0] for x, y in e]) for e in epochs]
    white = float(shades[0].max())
    first, second = (np.rint((255 - 255 * s / white) / 3).astype(int).tolist() for s in shades)
    digits_given = np.hstack([y for _, y in epochs[0]]).tolist()
    batches = [
        np.split(numbers, np.cumsum([np.size(y) for _, y in epoch])[:-1])
        for numbers, epoch in zip((first, second), epochs, strict=True)
    ]
    most_in_common = max(len(set(a) & set(b)) for a in batches[0] for b in batches[1])
    return Facts(
        full_batch=f"{images.dtype}{list(images.shape)}, {labels.dtype}{list(labels.shape)}",
        image_shape=list(images.shape[min(labels.ndim, 1) :]),
        records=len(first),
        white=white,
        digits_match_images=digits_given == [number % 10 for number in first],
        in_stored_order=first == sorted(first),
        new_order_each_epoch=first != second,
        new_batches_each_epoch=most_in_common < 30,
        mixed_within_batches=any((np.diff(batch) != 1).any() for batch in batches[0]),
    )


def _pipeline_cases(folder: Path) -> list[Case]:
    def shards(name: str, varied: bool) -> list[str]:
        records = []
        for number in range(80):
            odd = varied and number % 2
            pixels = np.full((56, 56, 3) if odd else (28, 28, 1), _shade(number), np.uint8)
            file = tf.io.encode_jpeg(pixels, quality=100) if odd else tf.io.encode_png(pixels)
            records.append(record(id=[number], digit=[number % 10], image=[file.numpy()]))
        return [
            write(folder / f"{name}-b", records[:45]),
            write(folder / f"{name}-a", records[45:]),
        ]

    def case(paths: list[str], training: bool, special: str = "") -> Case:
        expected = Facts(
            full_batch="float32[32, 28, 28, 1], int64[32]",
            records=80,
            white=1.0,
            digits_match_images=True,
            in_stored_order=not training,
            new_order_each_epoch=training,
            new_batches_each_epoch=training,
        )
        given = f"two shards with 80 records between them, {training}"
        return Case((paths, training), expected, given, special)

    plain_files, varied_files = shards("plain", False), shards("varied", True)
    return [
        case(plain_files, False),
        case(varied_files, False, "some images are larger, in colour, and JPEGs"),
        case(varied_files, True, "training is True"),
    ]


def _pipeline_faults(seen: Failure) -> Iterator[str]:
    (_, training), got = seen.arguments, seen.got
    if got["image_shape"][-1:] == [3]:
        yield "The images have three channels. Decode them with channels=1."
    if got["image_shape"][:2] != [28, 28]:
        yield f"An image has the shape {got['image_shape']}, and should have [28, 28, 1]."
    if got["full_batch"].endswith("[]"):
        yield "The elements are single records. Batch them, in 32s."
    if got["records"] == 64:
        yield "The short last batch is dropped, and its records with it."
    elif got["records"] == 45:
        yield "Only the first shard is read."
    if abs(got["white"] - 255) < 1:
        yield "White is still 255. Divide by 255: after a resize, convert_image_dtype does not."
    elif abs(got["white"] - 1 / 255) < 1e-4:
        yield "The pixels are divided by 255 twice."
    if abs(got["white"] - 1) > 1e-3:
        return
    if not got["digits_match_images"]:
        yield "Some images do not come with their own digit, or their pixels are changed."
    elif not training and not got["in_stored_order"]:
        yield "The records are not in their stored order, though training is False."
    elif training and not got["mixed_within_batches"]:
        yield "Each batch holds records in their stored order. Shuffle the records, and then batch."
    elif training and not got["new_order_each_epoch"]:
        yield "Both epochs come in the same order. Shuffle, and do not cache after that."
    elif training and not got["new_batches_each_epoch"]:
        yield "The same records stay together. Shuffle just before you batch, with a large buffer."


PIPELINE = Exercise(
    "17.5",
    make_dataset,
    _pipeline_cases,
    hints=[
        "The steps are: read, shuffle if training, parse and decode, batch. The images differ in "
        "size, in format and in channels.",
        "Decode with tf.io.decode_image(..., channels=1, expand_animations=False). Then resize, "
        "and divide by 255.",
    ],
    observe=_piped,
    diagnose=_pipeline_faults,
    errors={
        r"Cannot (batch|add) tensor.*\[28,28,[13]\].*\[28,28,[13]\]|Ensure.*\[28,28,3\]": (
            "Some images have three channels, and some one. Decode them all with channels=1."
        ),
        r"Cannot (batch|add) tensor|reshape is a tensor with (3136|9408)": (
            "The images differ in size. Resize each one before you batch."
        ),
        r"is required but could not be found": 'The features are "id", "digit" and "image".',
        r"contains no shape": "decode_image needs expand_animations=False to know its rank.",
        **ENDLESS,
        **IN_MAP_ERRORS,
    },
    points=2,
)


def train_model(batches: tf.data.Dataset) -> keras.Model:
    model = keras.Sequential(
        [
            keras.Input([28, 28, 1]),
            keras.layers.Conv2D(16, 5, strides=2, activation="relu"),
            keras.layers.Flatten(),
            keras.layers.Dense(10),
        ]
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.003), loss)
    model.fit(batches, epochs=4, shuffle=False, verbose=0)
    return model


def _expects_probabilities(model: keras.Model) -> bool:
    loss = model.loss if model.compiled else None
    if isinstance(loss, keras.losses.Loss):
        return loss.get_config().get("from_logits") is False
    return getattr(loss, "__name__", loss) == "sparse_categorical_crossentropy"


def _trained(answer: Answer, shift: int) -> Facts:
    images, labels = digits()
    order = np.random.default_rng(0).permutation(len(images))
    images, labels = images[order].astype(np.float32) / 255, (labels[order] + shift) % 10
    rows = tf.data.Dataset.from_tensor_slices((images[:1600], labels[:1600]))
    # A filter hides the length, as a record file does.
    batches = rows.filter(lambda *_: True).shuffle(1600, seed=0).batch(32)
    model = expect(answer(batches), keras.Model, "a Keras model")
    scores, again = (np.asarray(model(images[-1000:])) for _ in range(2))
    return Facts(
        scores_for_each_image=scores.shape[-1],
        same_answer_twice=bool(np.allclose(scores, again, atol=1e-3)),
        accuracy=float(np.mean(scores.argmax(axis=-1) == labels[-1000:])),
        trained=model.compiled and int(model.optimizer.iterations) > 0,
        logits_as_probabilities=_expects_probabilities(model) and bool(scores.min() < 0),
    )


def _training(shift: int, special: str = "") -> Case:
    expected = Facts(
        scores_for_each_image=10,
        same_answer_twice=True,
        accuracy=Between(0.8, 1),
        logits_as_probabilities=False,  # such a model can reach the accuracy by luck
    )
    return Case(
        (shift,), expected, "1,600 digits in shuffled batches; tried on 1,000 more", special
    )


def _model_faults(seen: Failure) -> Iterator[str]:
    got = seen.got
    if got["scores_for_each_image"] != 10:
        yield "The last layer needs ten outputs, one for each digit."
    elif not got["same_answer_twice"]:
        yield "Something random, such as dropout, stays on after training. Is training=True fixed?"
    elif not got["trained"]:
        yield "The model has not been through fit."
    elif got["logits_as_probabilities"]:
        yield "The model gives logits, and the loss takes them for probabilities: from_logits=True."
    elif seen.arguments[0] and got["accuracy"] < 0.1:
        yield "The model has not learned these labels. Make a new one, and train it on the batches."
    else:
        yield (
            "The model has not learned enough yet. Try more epochs, or a hidden layer. Do not "
            "scale the images again: they already run from 0 to 1."
        )


MODEL = Exercise(
    "17.6",
    train_model,
    lambda _: [_training(0), _training(3, "the classes are numbered differently")],
    hints=[
        "The first model of lesson 09 is more than enough. Its last layer and its loss have to "
        "agree on whether the scores are logits.",
        "Try Conv2D, Flatten and Dense(10), with SparseCategoricalCrossentropy(from_logits=True) "
        "and Adam, for four epochs.",
    ],
    observe=_trained,
    diagnose=_model_faults,
    errors={
        r"target.*output.*must have the same (rank|shape)|sparse_categorical.*shape": (
            "The loss does not fit the labels or the scores. Labels that are whole numbers need "
            "SparseCategoricalCrossentropy, and the scores a Flatten before the last layer."
        )
    },
    seconds=180,
    points=2,
)
