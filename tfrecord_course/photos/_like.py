"""Make sets that belong together, such as a training and a test set, agree on their labels."""

from dataclasses import replace
from typing import Any

from tfrecord_course.photos._labels import Labels, plainest, some
from tfrecord_course.photos._table import Options
from tfrecord_course.records import kin
from tfrecord_course.records.paths import PathLike


def adopt(like: PathLike, options: Options) -> Options:
    """The options, with the classes and the label's shape of an earlier output."""
    classes, multi = _labelling(kin.schema_like(like, "photos"))
    asked = True if options.label_separator else options.multi_label
    if options.classes not in (None, classes) or asked not in (None, multi):
        raise ValueError(
            f"like= gives {_in_words(classes, multi)}, and other options ask for something else. "
            "Leave out classes, multi_label and label_separator."
        )
    return replace(options, classes=classes, multi_label=multi)


def check_neighbours(out_dir: PathLike, found: Labels) -> None:
    """Refuse to number much the same classes in another way than an output beside this one."""
    others = {folder: _labelling(s) for folder, s in kin.beside(out_dir, "photos").items()}
    if (found.classes, found.multi) in others.values():
        return
    own = set(map(plainest, found.classes))
    for folder, (classes, multi) in others.items():
        shared = own.intersection(map(plainest, classes))
        if shared and 2 * len(shared) >= min(len(own), len(classes)):
            odd = some(sorted(set(classes) ^ set(found.classes)))
            raise ValueError(
                f"These photos have {_in_words(found.classes, found.multi)}, but {folder} beside "
                f"them has {_in_words(classes, multi)}.{f' Only one has {odd}.' if odd else ''} A "
                f"label would mean one thing here and another there. Set like={str(folder)!r} if "
                "the two belong together, or like=False if they do not."
            )


def _labelling(schema: dict[str, Any]) -> tuple[list[str], bool]:
    label = schema["features"].get("label")
    return schema["classes"], bool(label["shape"] if label else schema.get("multi_label"))


def _in_words(classes: list[str], multi: bool) -> str:
    return f"the classes {some(classes)} ({'any number' if multi else 'one'} for each photo)"
