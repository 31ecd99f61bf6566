"""Match the names in a label table to the photos."""

import re
from collections import defaultdict
from pathlib import Path, PurePosixPath

import pandas as pd

from tfrecord_course.photos._labels import composed, some

_PLAIN_NUMBER = re.compile(r"(0|[1-9]\d*)(\.0)?")


class Index:
    """Photos by path, then by ever looser spellings of it."""

    def __init__(self, names: list[str]) -> None:
        self.example = names[0]
        self._paths = {composed(name): name for name in names}
        self._loose: dict[str, list[str]] = defaultdict(list)
        for path, name in self._paths.items():
            tails = _tails(path.casefold())
            for key in {*tails, *(tail.removesuffix(PurePosixPath(tail).suffix) for tail in tails)}:
                self._loose[key].append(name)

    def find(self, value: str) -> tuple[list[str], str]:
        """The photos that a cell may mean, and the part of its path that lies above the folder."""
        path = composed(value).replace("\\", "/").removeprefix("./")
        if path in self._paths:
            return [self._paths[path]], ""
        if path.casefold() in self._loose:
            return self._loose[path.casefold()], ""
        if whole := re.fullmatch(r"(\d+)\.0", path):  # one gap makes pandas' integers floats
            return self.find(whole[1])
        # The table's paths may start above the folder, but must not lead through another one.
        for tail in _tails(path):
            if tail in self._paths:
                return [self._paths[tail]], path.removesuffix(tail)
        return [], ""


def _tails(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def match(values: pd.Series, index: Index, folder: Path) -> list[list[str]]:
    """The photos that each row may mean. test/1.jpg is not the 1.jpg of a folder called train."""
    found = [index.find(value) for value in values]
    starts = sorted({start for _, start in found if start})
    own_names = {folder.absolute().name, folder.resolve().name}
    own = [start for start in starts if PurePosixPath(start).name in own_names]
    if len(own) > 1:  # train/images and test/images
        own = [s for s in own if folder.resolve().match(s.lstrip("./"))] or own
    if len(own) == 1:
        return [names if start in ("", own[0]) else [] for names, start in found]
    if len(starts) > 1 or (starts and _is_beside(PurePosixPath(starts[0]).name, folder)):
        what = "several folders" if len(starts) > 1 else "another folder"
        raise ValueError(
            f"The table's paths start in {what}, {some(starts)}, and nothing shows that they mean "
            f"the photos in {folder}. Give the folder that the paths start from, or give labels= "
            "a DataFrame with only these photos' rows, and their paths from this folder."
        )
    return [names for names, _ in found]


def _is_beside(name: str, folder: Path) -> bool:
    return name not in ("", "..") and (folder.absolute().parent / name).is_dir()


def choose_column(frame: pd.DataFrame, index: Index) -> str:
    """The column of the photos' names, if no other could be."""
    named = {column: _named(frame[column], index) for column in frame}
    hits = {column: len(set(named[column].values())) for column in frame}
    fitting = [column for column in frame if hits[column]]
    if not fitting:
        raise ValueError(
            f"None of the columns {list(frame)} names any of the photos, such as {index.example!r}."
        )
    # Row numbers, ages and class numbers can all pass for names such as 17.jpg.
    worded = [c for c in fitting if not all(map(_PLAIN_NUMBER.fullmatch, named[c]))]
    pool = [c for c in worded if 2 * hits[c] >= max(hits.values())]
    pool = [c for c in pool if _has_suffixes(named[c])] or pool
    best = max(pool or fitting, key=hits.__getitem__)
    if "." in best and index.find(best)[0]:
        raise ValueError(
            f"The table has no header: it starts with {best!r}. Add a row of column names."
        )
    if not pool:  # the real names may fit fewer photos, or none
        values = {column: set(frame[column]) - {""} for column in frame}
        varied = [c for c in frame if 2 * len(values[c]) > max(4, len(values[best]))]
        close = [c for c in frame if 2 * hits[c] >= hits[best] and values[c] - {"0", "1"}]
        pool = [c for c in frame if hits[c] == hits[best] or c in varied or c in close]
    rows = list(map(named[best].get, frame[best]))
    if rivals := [c for c in pool if list(map(named[c].get, frame[c])) != rows]:
        counts = ", ".join(f"{column!r} fits {hits[column]:,}" for column in [best, *rivals])
        raise ValueError(
            f"Several columns could name the photos: {counts}. Say which column does with "
            "name_column=. Row numbers, which DataFrame.to_csv adds, can pass for names."
        )
    return best


def _named(values: pd.Series, index: Index) -> dict[str, str]:
    """The photo that each value names, for those that name one."""
    return {value: name for value in set(values) - {""} for name in index.find(value)[0][:1]}


def _has_suffixes(named: dict[str, str]) -> bool:
    return any(
        "." in value and name.casefold().endswith(PurePosixPath(value.casefold()).suffix)
        for value, name in named.items()
    )
