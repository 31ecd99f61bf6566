"""Tell whose each file is, from the way that a learning platform or a teacher laid them out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from tfrecord_course.classroom.grading._archives import Entry, is_hidden, is_zip
from tfrecord_course.lessons import course

# When marking is anonymous, Canvas gives a code in place of the name and the id.
_CANVAS = re.compile(
    r"(?:(?P<name>.*?)_)??(?P<late>late_)?(?:(?P<code>anon_[a-z\d]{5})|(?P<id>\d+))_\d+_(?P<file>.+)",
    re.I,
)
# Moodle makes a folder, or a prefix.
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)")


@dataclass
class Learner:
    """Someone who handed something in."""

    name: str
    id: str = ""  # the platform's
    platform: str = ""  # "Canvas" or "Moodle", if there is an id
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
        is_plain = all(owner.name == entry.parts[0] for entry, owner, _ in owners)
        if is_plain and len({owner.name for _, owner, _ in _owners(visible, 1)}) > 1:
            owners = list(_owners(visible, 1))
    found: dict[tuple[str, str], Learner] = {}
    for entry, owner, parts in owners:
        learner = found.setdefault((owner.name, owner.id), owner)
        learner.late |= owner.late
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
) -> Iterator[tuple[Entry, Learner, tuple[str, ...]]]:
    """(entry, owner, own path), going by the names at one depth."""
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
            for entry in group:
                yield entry, _named(match), (match["file"], *entry.parts[depth + 1 :])
        elif is_folder and _holds_a_class(top, group, depth):
            yield from _owners(group, depth + 1)
        elif is_folder or is_zip(top):
            name = top[:-4] if is_zip(top) else top
            yield from ((entry, Learner(name), entry.parts[depth + 1 :]) for entry in group)
        else:
            loose += group if is_notebook(top) else []
            continue
        others = True
    if not others:  # beside learners' folders, a loose notebook is likelier to be the teacher's
        lessons = {path.stem for path in course.select()}
        for entry in loose:
            name = re.sub(r"(?i)\.ipynb.*", "", entry.parts[-1])
            if name not in lessons:
                yield entry, Learner(name), entry.parts[-1:]


def _named(match: re.Match[str]) -> Learner:
    parts = match.groupdict("")
    platform = "Canvas" if match.re is _CANVAS else "Moodle"
    name = parts.get("code") or parts["name"] or parts["id"]
    return Learner(name, parts["id"], platform if parts["id"] else "", bool(parts.get("late")))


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
    return all(matches) and len({_named(match).name for match in matches if match}) > 1
