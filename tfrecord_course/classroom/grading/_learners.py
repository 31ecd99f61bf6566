"""Tell whose each file is, from the way that a learning platform or a teacher laid them out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from tfrecord_course.classroom.grading._archives import Entry, is_hidden, is_zip
from tfrecord_course.lessons import course

# Canvas leaves the name out when marking is anonymous. Moodle makes a folder, or a prefix.
_CANVAS = re.compile(r"(?:(?P<name>.*?)_)??(?P<late>late_)?(?P<id>\d+)_\d+_(?P<file>.+)", re.I)
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)")


@dataclass
class Learner:
    """Someone who handed something in."""

    name: str
    id: str = ""  # the platform's
    late: bool = False
    files: dict[Entry, PurePosixPath] = field(default_factory=dict)  # as the learner named them


def is_notebook(name: str) -> bool:
    """By its name, with whatever a browser or a platform has added to its end."""
    return bool(re.search(r"\.ipynb([ (\d)-]*\.(json|txt))?[ (\d)-]*$", name, re.I))


def sort_out(entries: Sequence[Entry], zipped: bool) -> tuple[list[Learner], list[Entry]]:
    """The learners, in order of name, and the entries that are nobody's."""
    visible = [entry for entry in entries if not any(map(is_hidden, entry.parts))]
    owners = list(_owners(visible, 0))
    # Zipping a class's folder puts that folder, and nothing else, at the top of the zip.
    if zipped and len({entry.parts[0] for entry in visible}) == 1 and owners:
        is_plain = all(name == entry.parts[0] for entry, name, *_ in owners)
        if is_plain and len({name for _, name, *_ in _owners(visible, 1)}) > 1:
            owners = list(_owners(visible, 1))
    found: dict[tuple[str, str], Learner] = {}
    for entry, name, identity, late, parts in owners:
        learner = found.setdefault((name, identity), Learner(name, identity))
        learner.late |= late
        learner.files[entry] = PurePosixPath(*parts)
    namesakes = Counter(name for name, _ in found)
    for learner in found.values():
        if namesakes[learner.name] > 1 and learner.id:
            learner.name += f" ({learner.id})"
    owned = {entry for learner in found.values() for entry in learner.files}
    learners = sorted(found.values(), key=lambda learner: learner.name)
    return learners, [entry for entry in entries if entry not in owned]


def _owners(
    entries: Sequence[Entry], depth: int
) -> Iterator[tuple[Entry, str, str, bool, tuple[str, ...]]]:
    """(entry, name, id, late, own path), going by the names at one depth."""
    groups = defaultdict(list)
    for entry in entries:
        if len(entry.parts) > depth:
            groups[entry.parts[depth]].append(entry)
    loose, others = [], False
    for top, group in groups.items():
        is_folder = any(len(e.parts) > depth + 1 or not (e.path or e.problem) for e in group)
        match = _MOODLE.fullmatch(top)
        if not match and (is_zip(top) or not is_folder):
            match = _CANVAS.fullmatch(top)
        if match:
            name, identity = match["name"] or match["id"], match["id"] or ""
            for entry in group:
                parts = (match["file"], *entry.parts[depth + 1 :])
                yield entry, name, identity, bool(match.groupdict().get("late")), parts
        elif is_folder and _holds_a_class(top, group, depth):
            yield from _owners(group, depth + 1)
        elif is_folder or is_zip(top):
            name = top[:-4] if is_zip(top) else top
            yield from ((entry, name, "", False, entry.parts[depth + 1 :]) for entry in group)
        else:
            loose += group if is_notebook(top) else []
            continue
        others = True
    if not others:  # beside learners' folders, a loose notebook is likelier to be the teacher's
        lessons = {path.stem for path in course.select()}
        for entry in loose:
            name = re.sub(r"(?i)\.ipynb.*", "", entry.parts[-1])
            if name not in lessons:
                yield entry, name, "", False, entry.parts[-1:]


def _holds_a_class(folder: str, entries: Sequence[Entry], depth: int) -> bool:
    """Whether a folder is a platform's download, and not one learner's."""
    if any(_MOODLE.fullmatch(part) for entry in entries for part in entry.parts[depth + 1 :]):
        return True
    matches = [
        next(filter(None, map(_CANVAS.fullmatch, entry.parts[depth + 1 :])), None)
        for entry in entries
        if is_notebook(entry.name)
    ]
    if folder.lower().startswith("submissions"):  # what Canvas calls its zip
        return any(matches)
    # One learner's hw_01_2_a and hw_02_2_b have two ids, but one name.
    return all(matches) and len({match["name"] or match["id"] for match in matches if match}) > 1
