"""Labels from the folders that photos are in."""

from collections.abc import Sequence

from tfrecord_course.photos._labels import Labels, composed, ordered, some

# Only these names tell a folder of train/ and test/ from one of cat/ and dog/.
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}


def from_subfolders(names: list[str], level: int | None, classes: Sequence[str] | None) -> Labels:
    """Label each photo with the folder at `level`, from 1. With no subfolders, there are none."""
    folders = {name: tuple(map(composed, name.split("/")[:-1])) for name in names}
    paths = {path for path in folders.values() if path}
    if level == 0 or (level is None and not paths):
        return Labels(dict.fromkeys(names, ()), [], False, "nothing")
    if level is None:
        level = _level_of(paths, classes) if classes else _only_level(paths)
    photos = {name: (path[level - 1],) for name, path in folders.items() if len(path) >= level}
    if not photos:
        raise ValueError(f"class_level is {level}, but no photo is that many folders deep.")
    depth = "" if level == 1 else f" at level {level}"
    skipped = [(n, f"no label: it is not in a subfolder{depth}") for n in names if n not in photos]
    classes = ordered({label for (label,) in photos.values()})
    return Labels(photos, classes, False, f"the subfolders{depth}", skipped)


def _names_by_level(paths: set[tuple[str, ...]]) -> dict[int, set[str]]:
    levels = range(1, max(map(len, paths)) + 1)
    return {n: {path[n - 1] for path in paths if len(path) >= n} for n in levels}


def _level_of(paths: set[tuple[str, ...]], classes: Sequence[str]) -> int:
    """The first level with the greatest share of its folders among the classes."""
    names = _names_by_level(paths)
    return max(names, key=lambda n: len(names[n].intersection(classes)) / len(names[n]))


def _only_level(paths: set[tuple[str, ...]]) -> int:
    """The one level at which the folders differ."""
    names = _names_by_level(paths)
    level = next((n for n in names if len(names[n]) > 1), 1)
    outer = ordered(names[level])
    # Unpacking an archive often doubles a folder, as in cat/cat, which says nothing new.
    inner = {"/".join(n for n in p[level:] if n != p[level - 1]) for p in paths if len(p) >= level}
    choice = f"Set class_level to the depth of the classes' folders: {level} for {some(outer, 3)}"
    if len(inner) > 1:
        raise ValueError(
            f"The subfolders {some(outer)} hold other folders of photos, "
            f"{some(ordered(inner - {''}))}, so either could be the classes. {choice}, or up to "
            f"{len(names)} for those inside. If the outer ones are splits, give only the training "
            "folder as the source. Write the others by themselves, with like=."
        )
    if len(outer) == 1 or sum(name.lower() in _SPLITS for name in outer) > 1:
        what = "just a wrapper" if len(outer) == 1 else "splits"
        raise ValueError(
            f"{some(outer)} may be {what}, and not classes. {choice}, or 0 for no labels."
        )
    return level
