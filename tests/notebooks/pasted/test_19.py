"""Lesson 19's functions on other texts."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tokenizers

from tfrecord_course.pipelines import examine

SCOPE = {"shutil": shutil, "Iterable": Iterable, "Path": Path} | {
    name: getattr(tokenizers, name)
    for name in ("Tokenizer", "models", "normalizers", "pre_tokenizers", "trainers")
}
NAMES = "learn_pieces", "to_ids", "write", "parse", "load", "train", "predict"


def test_from_texts_to_predictions_with_blank_texts_and_a_short_batch(paste, tmp_path):
    lesson = paste("19", *NAMES, **SCOPE)
    words = ["좋은 날 ☀", "ÉTÉ pluvieux", "नमस्ते दुनिया"]
    rows = [(f"{words[n % 3]} {n}", n % 3) for n in range(301)]
    sides = {"training": [*rows[:280], ("", 0), (" ", 1)], "validation": rows[280:]}
    folder, saved = tmp_path / "records", tmp_path / "model"
    lesson.write(folder, sides, lesson.learn_pieces([text for text, _ in rows[:280]], 80))
    model = lesson.train(folder, 3, saved)
    assert all(np.isfinite(weights).all() for weights in model.get_weights())
    assert examine(*(lesson.load(folder, side) for side in sides), seconds=3600).findings == ()
    shutil.rmtree(folder)
    said = lesson.predict(saved, ["좋은 날", "e\u0301te\u0301 pluvieux", "नमस्ते", ""])
    assert said[:3].tolist() == [0, 1, 2]


def test_the_same_texts_give_the_same_vocabulary(paste):
    learn = paste("19", "learn_pieces", **SCOPE).learn_pieces
    texts = [f"word{n} other{n % 7}" for n in range(200)]
    assert learn(texts, 90).to_str() == learn(texts[::-1], 90).to_str()


def test_a_layer_of_words_takes_its_vocabulary_into_an_export(paste, tmp_path):
    words = keras.layers.TextVectorization(standardize=paste("19", "standardise").standardise)
    words.adapt(["Пароль, пароль", "neu"])
    words(["neu"])  # as the lesson does, which builds it
    paste("09", "export", Callable=Callable, Path=Path).export(
        lambda examples: words(examples), [words], tmp_path
    )
    served = tf.saved_model.load(str(tmp_path)).serving_default(["NEU «ПАРОЛЬ» alt"])
    assert served.numpy().tolist() == [[3, 2, 1]]
