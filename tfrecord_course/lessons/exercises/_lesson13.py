"""Exercises for 13_boxes_and_masks."""

import itertools
from collections.abc import Iterator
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
    close,
    expect,
)
from tfrecord_course.lessons.exercises._fixtures import IN_MAP_ERRORS, mixes

_CORNERS = ("ymin", "xmin", "ymax", "xmax")


def _pair(result: Any, name: str) -> Any:
    if len(expect(result, tuple | list, name)) != 2:
        raise Unexpected(f"{len(result)} values", f"The task asks for {name}.")
    return result


def _corner_order(right: np.ndarray, got: np.ndarray) -> Iterator[str]:
    """A sentence, if the boxes hold the right numbers in another order."""
    for order in itertools.permutations(range(4)):
        if close(right[..., order], got):
            found = ", ".join(_CORNERS[place] for place in order)
            yield f"The numbers come as {found}. The order should be ymin, xmin, ymax, xmax."
            return


def from_yolo(text: str) -> tuple[list[list[float]], list[int]]:
    boxes, labels = [], []
    for line in text.splitlines():
        number, x, y, width, height = map(float, line.split())
        top, left = y - height / 2, x - width / 2
        boxes.append([top, left, top + height, left + width])
        labels.append(int(number) + 1)
    return boxes, labels


def _converted(answer: Answer, text: str) -> Facts:
    boxes, labels = _pair(answer(text), "a pair, (boxes, labels)")
    return Facts(boxes=np.array(boxes, float).tolist(), labels=labels)


def _yolo_faults(seen: Failure) -> Iterator[str]:
    rows = np.array([line.split() for line in seen.arguments[0].splitlines()], float)
    right, got = np.array(seen.expected["boxes"]), np.array(seen.got["boxes"])
    labels = list(seen.got["labels"])
    if any(isinstance(label, str | float) for label in labels):
        yield "A label has to be an int."
    elif labels and labels == rows[:, 0].tolist():
        yield "The labels are YOLO's own. Add 1 to each, since 0 means no object."
    if right.shape != got.shape or close(right, got):
        return
    yield from _corner_order(right, got)
    _, x, y, width, height = rows.T
    if close(np.stack([y, x, y + height, x + width], axis=1), got):
        yield "x and y are taken for the top left corner. In YOLO they are the centre."
    elif close(np.stack([y - height, x - width, y + height, x + width], axis=1), got):
        yield "The boxes are twice too large. An edge is half the size away from the centre."
    elif close(right[:, :2], got[:, :2]) and close(rows[:, [4, 3]], got[:, 2:]):
        yield "The last two numbers are sizes. They should be the bottom and the right edge."


WRITE = Exercise(
    "13.1",
    from_yolo,
    lambda _: [
        Case(("2 0.5 0.3 0.2 0.4",), Facts(boxes=[[0.1, 0.4, 0.5, 0.6]], labels=[3])),
        Case(
            ("0 0.25 0.9 0.5 0.1\n11 0.8 0.5 0.1 1\n",),
            Facts(boxes=[[0.85, 0.0, 0.95, 0.5], [0.0, 0.75, 1.0, 0.85]], labels=[1, 12]),
            special="two lines, the last of which ends in a newline",
        ),
        Case(("",), Facts(boxes=[], labels=[]), special="a photo without objects"),
    ],
    hints=[
        "text.splitlines() gives the lines, and line.split() a line's five words. The left edge is "
        "half a width to the left of the centre.",
        "A box is [y - height / 2, x - width / 2, y + height / 2, x + width / 2]. Its label is the "
        "class plus 1.",
    ],
    observe=_converted,
    diagnose=_yolo_faults,
    errors={
        r"not enough values to unpack \(expected 5, got [01]\)|list index out of range"
        r"|(to float|base 10): ''": (
            'A line seems to be empty. split("\\n") gives one after the last newline, and for an '
            "empty text. splitlines() does not."
        ),
        r"unsupported operand.*'str'": "The words of a line are still text. float() converts one.",
        r"can only concatenate str": "The class is still text. int() converts it.",
    },
)


def turn(image: tf.Tensor, boxes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    ymin, xmin, ymax, xmax = tf.unstack(boxes, axis=1)
    moved = tf.stack([1 - xmax, ymin, 1 - xmin, ymax], axis=1)
    return tf.image.rot90(image), moved


def turn_starter(image: tf.Tensor, boxes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    ymin, xmin, ymax, xmax = tf.unstack(boxes, axis=1)
    moved = tf.stack([1 - ymax, xmin, 1 - ymin, xmax], axis=1)
    return tf.image.flip_up_down(image), moved


def _traced(answer: Answer, *arguments: np.ndarray) -> Any:
    """Run the answer as `map` would after parsing: the first axis has no known size."""
    specs = [tf.TensorSpec([None, *value.shape[1:]], value.dtype) for value in arguments]
    return tf.function(lambda *values: answer(*values), input_signature=specs)(*arguments)


def _turned(answer: Answer, image: np.ndarray, boxes: np.ndarray) -> Facts:
    new_image, new_boxes = _pair(_traced(answer, image, boxes), "a pair, (image, boxes)")
    return Facts(boxes=new_boxes, image=new_image)


def _box_of(inside: np.ndarray) -> np.ndarray:
    rows, columns = np.nonzero(inside)
    edges = [rows.min(), columns.min(), rows.max() + 1, columns.max() + 1]
    return np.array(edges) / (2 * inside.shape)


def _scene(blocks: list[Any], special: str = "") -> Case:
    """Bright blocks on a shaded ground. Where they lie after the turn is read off the pixels."""
    image = np.arange(40, dtype=np.uint8).reshape(4, 10, 1)
    shades = [255 - 80 * number for number in range(len(blocks))]
    for block, shade in zip(blocks, shades, strict=True):
        image[block] = shade
    before, after = (
        np.array([_box_of(pixels[:, :, 0] == shade) for shade in shades], np.float32).reshape(-1, 4)
        for pixels in (image, np.rot90(image))
    )
    given = f"an image 4 high and 10 wide, and the boxes {before.astype(float).round(2).tolist()}"
    return Case((image, before), Facts(boxes=after, image=np.rot90(image)), given, special, image)


def _turn_faults(seen: Failure) -> Iterator[str]:
    image, boxes = seen.arguments
    right, got = seen.expected["boxes"], seen.got["boxes"]
    ymin, xmin, ymax, xmax = boxes.T
    if np.array_equal(seen.got["image"], np.rot90(image, -1)):
        yield "The image is turned clockwise. Plain rot90 turns it the other way."
    elif not np.array_equal(seen.got["image"], seen.expected["image"]):
        yield "The image is not turned by one quarter. Use tf.image.rot90(image)."
    if got.shape != right.shape or close(right, got):
        return
    if close(np.stack([xmin, 1 - ymax, xmax, 1 - ymin], axis=1), got):
        yield "The boxes are turned clockwise. It is the right edge that comes to the top."
    elif (got[:, :2] > got[:, 2:]).any():
        yield "A minimum is above its maximum. Where you subtract from 1, the two change places."
    elif close(boxes[:, [1, 0, 3, 2]], got):
        yield "x and y only change places. The right edge comes to the top, so y is 1 - x."
    elif close(boxes[:, 2:] - boxes[:, :2], got[:, 2:] - got[:, :2]):
        yield "Each box keeps its height and width, and in a quarter turn they change places."


CHANGE = Exercise(
    "13.2",
    turn,
    lambda _: [
        _scene([np.s_[0:1, 6:9]]),
        _scene([np.s_[1:4, 0:2], np.s_[0:2, 4:10]], "two boxes"),
        _scene([], "there is no box"),
    ],
    hints=[
        "Draw a box on a sheet of paper, and turn the sheet. Which of the box's old edges is now "
        "its top? How far is that from the top of the sheet?",
        "The old right edge is the new top, at 1 - xmax. The old top is the new left, at ymin.",
    ],
    starter=turn_starter,
    observe=_turned,
    diagnose=_turn_faults,
    errors=IN_MAP_ERRORS,
)


def box_around(mask: tf.Tensor) -> tf.Tensor:
    places = tf.cast(tf.where(mask != 0), tf.float32)
    size = tf.cast(tf.shape(mask), tf.float32)
    first = tf.reduce_min(places, axis=0) / size
    last = (tf.reduce_max(places, axis=0) + 1) / size
    box = tf.concat([first, last], axis=0)
    return tf.where(tf.size(places) > 0, box, 0.0)


def box_around_starter(mask: tf.Tensor) -> tf.Tensor:
    places = tf.cast(tf.where(mask == 1), tf.float32)
    size = tf.cast(tf.shape(mask), tf.float32)
    first = tf.reduce_min(places, axis=0) / size
    last = tf.reduce_max(places, axis=0) / size
    return tf.concat([first, last], axis=0)


def _mask(places: Any, value: int, box: list[float], special: str = "") -> Case:
    mask = np.zeros((4, 10), np.uint8)
    mask[places] = value
    given = f"a mask 4 high and 10 wide, with {value} at {np.argwhere(mask).tolist()}"
    picture = np.where(mask, 255, 0).astype(np.uint8)[:, :, None]
    given = given if value else "a mask of zeros"
    return Case((mask,), np.array(box, np.float32), given, special, picture)


def _full_mask() -> Case:
    """A uint8 sum of this mask wraps round to 0."""
    mask = np.zeros((20, 32), np.uint8)
    mask[4:, 8:24] = 1
    given = "a uint8 mask 20 high and 32 wide, with 1 in rows 4 to 19 of columns 8 to 23"
    box = np.array([0.2, 0.25, 1, 0.75], np.float32)
    return Case((mask,), box, given, "the object has 256 pixels", 255 * mask[:, :, None])


def _box_faults(seen: Failure) -> Iterator[str]:
    [mask] = seen.arguments
    if not mask.any():
        yield "The mask is empty, so there is no least or greatest place. Give four zeros for it."
        return
    if mask.max() > 1 and (np.abs(seen.got).max() > 1e6 or not seen.got.any()):
        yield f"The object is not found. Its pixels hold {mask.max()}, and all but 0 should count."
        return
    if not seen.got.any() and mask.sum(dtype=np.uint8) == 0:
        yield "The mask is taken for empty. A uint8 sum of 256 ones wraps round to 0. Use tf.size."
        return
    pixels_off = (seen.got - seen.expected) * (2 * mask.shape)
    if close([0, 0, -1, -1], pixels_off):
        yield "The box stops where its last pixel begins. That pixel ends 1 further on."
    elif close([1, 1, 0, 0], pixels_off):
        yield "The box begins one pixel late. Add 1 only to the far corner."
    elif close(seen.expected + [0, 0, 1, 1] - np.r_[0, 0, 1 / np.array(mask.shape)], seen.got):
        yield "1 is added after the division. It is one pixel, so add it before."
    else:
        yield from _corner_order(seen.expected, seen.got)


REPAIR = Exercise(
    "13.3",
    box_around,
    lambda _: [
        _mask(([1, 2, 2], [4, 2, 6]), 1, [0.25, 0.2, 0.75, 0.7]),
        _mask(([0, 3], [9, 8]), 255, [0, 0.8, 1, 1], "the object is marked with 255"),
        _mask(([0], [0]), 2, [0, 0, 0.25, 0.1], "one pixel, which holds 2, in the first corner"),
        _mask(([0], [0]), 0, [0, 0, 0, 0], "the mask is empty"),
        _full_mask(),
    ],
    hints=[
        "What box does it give for a single pixel? For a mask of 0 and 255? For an empty mask?",
        "Test for mask != 0, and add 1 to the greatest place before you divide. tf.size(places) "
        "is 0 for an empty mask, and tf.where can choose on that.",
    ],
    starter=box_around_starter,
    observe=_traced,
    diagnose=_box_faults,
    errors={
        r"same nested structure": (
            "The two ways through an if give different kinds of thing. Return a tensor on both: "
            "tf.zeros(4), and not a list."
        ),
        r"(main|true) branch.*int32|int32.*(else|false) branch|" + mixes("int32"): (
            "Whole numbers meet floats. The four zeros have to be float32, like any other box."
        ),
        **IN_MAP_ERRORS,
    },
)
