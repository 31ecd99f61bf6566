"""Exercises for 01_features."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone

import tensorflow as tf

from tfrecord_course.lessons.checker import Answer, Case, Exercise, Failure, expect
from tfrecord_course.lessons.exercises._fixtures import example, record

_LIST_ERRORS = {
    r"TypeError[^\n]*(\bbool\b[^\n]*integer|int[^\n]*\bbool)": (
        "An Int64List refuses a bool. Convert it with int()."
    ),
    r"TypeError.*expected bytes, (int|bool|float)": "A number went to a bytes_list.",
    r"AttributeError: \w+_list": "There are three lists: int64_list, float_list and bytes_list.",
    r"TypeError.*expected bytes, str": "A BytesList takes bytes, not text. Call .encode() on it.",
    r"must assign iterable|(is not|must be) iterable.*(extend|value=)": (
        "One value was given where a list of values is taken. Use append, or put it in brackets."
    ),
    r"AttributeError: Assignment not allowed|ValueError.*Direct assignment": (
        "A feature cannot be assigned to. Append to the .value of one of its lists."
    ),
}


def _encoded(answer: Answer, *arguments: object) -> tf.train.Example:
    return expect(answer(*arguments), tf.train.Example, "a tf.train.Example")


def encode_sighting(
    species: str,
    tagged: bool,
    mass: float | None,
) -> tf.train.Example:
    example = tf.train.Example()
    feature = example.features.feature
    feature["species"].bytes_list.value.append(species.encode())
    feature["tagged"].int64_list.value.append(int(tagged))
    if mass is not None:
        feature["mass"].float_list.value.append(mass)
    return example


def encode_sighting_starter(
    species: str,
    tagged: bool,
    mass: float | None,
) -> tf.train.Example:
    example = tf.train.Example()
    feature = example.features.feature
    feature["species"].bytes_list.value.append(species.encode())
    feature["mass"].float_list.value.append(mass or 0.0)
    return example


def _sighting_faults(seen: Failure) -> Iterator[str]:
    _, tagged, mass = seen.arguments
    if mass is None and "mass" in seen.got:
        stored = [value for values in seen.got["mass"].values() for value in values]
        if stored:
            yield f"An unknown mass is stored as {stored[0]}. Leave the key out."
        else:
            yield 'The key "mass" is there, though empty. Just reading feature["mass"] creates it.'
    if mass == 0 and "mass" not in seen.got:
        yield "A real mass of 0.0 is dropped. 0.0 is false in an if, so test for None itself."
    if seen.got.keys() != seen.expected.keys():
        return
    if "int64_list" not in seen.got["tagged"]:
        yield "The feature tagged is not in an int64_list, which is where 0 and 1 belong."
    elif seen.got["tagged"] != seen.expected["tagged"]:
        yield f"With tagged={tagged}, it stores {seen.got['tagged']['int64_list']}."
    if mass is not None and "float_list" not in seen.got["mass"]:
        yield "The mass is not in a float_list."


CHANGE = Exercise(
    "01.1",
    encode_sighting,
    lambda _: [
        Case(("Gentoo", True, 5.25), example(species=["Gentoo"], tagged=[1], mass=[5.25])),
        Case(
            ("Adélie", False, 3.5),
            example(species=["Adélie"], tagged=[0], mass=[3.5]),
            special="tagged is False, which still has to be stored, and the name is not ASCII",
        ),
        Case(
            ("Chinstrap", True, None),
            example(species=["Chinstrap"], tagged=[1]),
            special="the mass is unknown",
        ),
        Case(
            ("", False, 0.0),
            example(species=[""], tagged=[0], mass=[0.0]),
            special="the mass is known to be 0.0, and the name is empty",
        ),
    ],
    hints=[
        "Which list type holds a bool? And what does a record say when it has no value?",
        "Append int(tagged) to an int64_list. Touch feature['mass'] only if mass is not None.",
    ],
    starter=encode_sighting_starter,
    observe=_encoded,
    diagnose=_sighting_faults,
    errors={
        r"TypeError.*isnan": "Here an unknown mass is None, not NaN. Test: mass is not None.",
        r"TypeError[^\n]*NoneType": (
            "An unknown mass is None, and is used as a number. Test it first."
        ),
        **_LIST_ERRORS,
    },
)


def to_dict(serialized: bytes) -> dict[str, list]:
    example = tf.train.Example.FromString(serialized)
    result = {}
    for key, feature in example.features.feature.items():
        kind = feature.WhichOneof("kind")
        if kind == "int64_list":
            result[key] = list(feature.int64_list.value)
        elif kind == "float_list":
            result[key] = list(feature.float_list.value)
        elif kind == "bytes_list":
            result[key] = [text.decode() for text in feature.bytes_list.value]
        else:
            result[key] = []
    return result


def _stored(special: str = "", **values: list) -> Case:
    return Case(
        (record(**values),), values, f"the bytes of an Example that holds {values}", special
    )


def _empty_list() -> Case:
    stored = tf.train.Example()
    stored.features.feature["eggs"].int64_list.SetInParent()
    given = "the bytes of an Example whose feature 'eggs' is an empty int64_list"
    return Case((stored.SerializeToString(),), {"eggs": []}, given, "a list without any values")


def _dict_faults(seen: Failure) -> Iterator[str]:
    for key, values in seen.expected.items():
        got = seen.got.get(key)
        if not values and got is None:
            yield f"The feature {key!r} has no values. It should still be there, as []."
        elif len(values) > 1 and got in (values[0], values[:1]):
            yield f"Only the first value of {key!r} is kept. A feature is a list."
        elif values and got == []:
            kind = {int: "int64_list", float: "float_list", str: "bytes_list"}[type(values[0])]
            yield f"The values of {key!r} are not read. They are in its {kind}."
        elif got and isinstance(got, list) and str(got[0]).startswith("b'"):
            yield "The text is still bytes, or str() of bytes. Call .decode() on each value."
        elif key == "names" and got[:1] == values[:1] and got[1:2] != values[1:2]:
            yield "Text that is not ASCII comes back changed. Plain .decode() reads UTF-8."


WRITE = Exercise(
    "01.2",
    to_dict,
    lambda _: [
        _stored(year=[2007], bill=[39.5, 17.25, 39.5]),
        _stored("text, not all of it ASCII", names=["penguin", "펭귄", "", "7"], count=[0]),
        _stored("a feature with no list at all, for which WhichOneof gives None", no_kind=[]),
        _empty_list(),
        _stored("an Example without features"),
    ],
    hints=[
        "Example.FromString gives you the Example. Loop over example.features.feature.items().",
        'feature.WhichOneof("kind") is "int64_list", "float_list", "bytes_list" or None. '
        "Take list(...value) of that list, and call .decode() on each value if they are bytes.",
    ],
    diagnose=_dict_faults,
    errors={
        r"attribute name must be string|KeyError: None": (
            "A feature can have no kind, and then WhichOneof gives None."
        ),
        r"'(int|float)' object has no attribute 'decode'": (
            "Numbers are being decoded too. Only the values of a bytes_list need .decode()."
        ),
        r"(list|Container)' object has no attribute 'decode'": (
            "The whole list is being decoded. Call .decode() on each of its values."
        ),
        r"UnicodeDecodeError: 'ascii'": "The bytes are UTF-8, not ASCII. Plain .decode() reads it.",
        r"'bytes' object has no attribute 'features'": (
            "The argument is bytes. tf.train.Example.FromString makes an Example of them."
        ),
        r"'int' object has no attribute 'features'": (
            "ParseFromString returns a count of bytes. Example.FromString returns the Example."
        ),
        r"too many values to unpack|'str' object has no attribute '(WhichOneof|\w+_list)'": (
            "A loop over example.features.feature gives only its keys. Use .items()."
        ),
        r"List' object is not iterable": "The values are one step further in, in its .value.",
        r"AttributeError.*\bitems\b.*features\.items": (
            "The map of features is one step further in: example.features.feature."
        ),
    },
)


def encode_payment(cents: int, paid: datetime, note: str) -> tf.train.Example:
    example = tf.train.Example()
    feature = example.features.feature
    feature["cents"].int64_list.value.append(cents)
    feature["paid"].int64_list.value.append(int(paid.timestamp()))
    feature["note"].bytes_list.value.append(note.encode())
    return example


def encode_payment_starter(cents: int, paid: datetime, note: str) -> tf.train.Example:
    example = tf.train.Example()
    feature = example.features.feature
    feature["cents"].float_list.value.append(cents)
    feature["paid"].float_list.value.append(paid.timestamp())
    note_bytes = note.encode("ascii", errors="ignore")
    feature["note"].bytes_list.value.append(note_bytes)
    return example


def _payment(cents: int, paid: int, note: str, zone: timezone = UTC, special: str = "") -> Case:
    expected = example(cents=[cents], paid=[paid], note=[note])
    return Case((cents, datetime.fromtimestamp(paid, zone), note), expected, special=special)


def _payment_faults(seen: Failure) -> Iterator[str]:
    if seen.got.keys() != seen.expected.keys():
        return
    if "float_list" in seen.got["cents"]:
        yield "The cents are in a FloatList, which rounds whole numbers above 16,777,216."
    elif "int64_list" not in seen.got["cents"]:
        yield "The cents are a whole number, and belong in an int64_list."
    elif seen.got["cents"] != seen.expected["cents"]:
        yield "The cents are changed on their way into the list. Store them as they are."
    if "float_list" in seen.got["paid"]:
        yield "The time paid is in a FloatList, which rounds it to the nearest 128 seconds."
    elif seen.got["paid"] != seen.expected["paid"]:
        yield "The time paid is not the Unix time in whole seconds: int(paid.timestamp())."
    if seen.got["note"] != seen.expected["note"]:
        yield "The note's bytes are not its UTF-8, which plain .encode() gives for any text."


REPAIR = Exercise(
    "01.3",
    encode_payment,
    lambda _: [
        _payment(16_777_217, 1_710_001_801, "Café 커피 "),
        _payment(0, 0, "", special="zeros and an empty note"),
        _payment(-(2**53) - 1, 1, "a", timezone(timedelta(hours=9)), "a refund, in another zone"),
    ],
    hints=[
        "Each of the three features loses something. Try 16_777_217 cents and the note 'café'.",
        "Whole numbers belong in an int64_list, and that includes int(paid.timestamp()). "
        "Plain .encode() is UTF-8, which can hold any text.",
    ],
    starter=encode_payment_starter,
    observe=_encoded,
    diagnose=_payment_faults,
    errors={
        r"'float' object cannot be interpreted.*timestamp": (
            "timestamp() gives a float. Convert it with int()."
        ),
        r"TypeError[^\n]*datetime.*append\(paid\)": (
            "A list cannot hold a datetime. Store int(paid.timestamp())."
        ),
        r"UnicodeEncodeError": "That encoding cannot hold all text. Plain .encode() is UTF-8.",
        **_LIST_ERRORS,
    },
)
