"""The exercise for 00_setup."""

from collections.abc import Iterator

import tensorflow as tf

from tfrecord_course.lessons.checker import Case, Exercise, Failure
from tfrecord_course.lessons.exercises._fixtures import example


def encode_egg(egg: dict) -> tf.train.Example:
    example = tf.train.Example()
    feature = example.features.feature
    feature["width"].float_list.value.append(egg["width"])
    feature["height"].float_list.value.append(egg["height"])
    feature["days"].int64_list.value.append(egg["days"])
    return example


def encode_egg_starter(egg: dict) -> tf.train.Example:
    example = tf.train.Example()
    feature = example.features.feature
    feature["width"].float_list.value.append(egg["width"])
    return example


def _egg_faults(seen: Failure) -> Iterator[str]:
    for key, right in seen.expected.items():
        got = seen.got.get(key)
        if got is None:
            yield f'There is no feature called "{key}". Add a line for it, above the return.'
        elif got.keys() != right.keys():
            yield f'"{key}" belongs in the {next(iter(right))}.'
        elif got != right:
            yield f'"{key}" should hold just one value, egg["{key}"].'


CHANGE = Exercise(
    "00.1",
    encode_egg,
    lambda _: [
        Case((egg,), example(**{key: [value] for key, value in egg.items()}))
        for egg in [
            {"width": 55.5, "height": 69.25, "days": 12},
            {"width": 51.0, "height": 66.5, "days": 0},
        ]
    ],
    hints=[
        "Copy the line for the width twice. In each copy, change the name in both places.",
        "A number with a fraction goes in float_list, and a whole number in int64_list.",
    ],
    starter=encode_egg_starter,
    diagnose=_egg_faults,
    errors={
        r"float.*(integer|expected one of: int)": "A number with a fraction goes in float_list.",
        r"KeyError": 'An egg has the keys "width", "height" and "days".',
        r"AttributeError.*_list": "The two lists are called float_list and int64_list.",
    },
)
