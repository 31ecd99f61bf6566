"""The look-up: from a message, a traceback or a symptom to its known causes."""

import functools
import sys
import traceback
from dataclasses import dataclass, replace
from types import EllipsisType

from tfrecord_course.display import BLUE, GREY, ORANGE
from tfrecord_course.errors import _tracebacks
from tfrecord_course.errors._boxes import SHOWN, Advice, shares
from tfrecord_course.errors._catalogue import Cause, Entry, Section, entries
from tfrecord_course.errors._closest import closest
from tfrecord_course.errors._phrases import (
    breaks_off_in,
    ends_with,
    says,
    squeeze,
    strength,
    wording,
)

_DESCRIPTION = range(15, 250)  # characters: a word or two fit many faults, and a story fits all
_LONGEST_WITH_KEY_WORDS = 100  # a longer text holds a symptom's few words by chance
_SURE = 0.5  # from this score on, the closest entry is seldom the wrong one, if it has no rival
_RIVAL = 0.83  # a rival has at least this share of the best score
_LONGEST_COMPARED = 1000  # a message says what is wrong at its start
_NEXT_STEPS = (
    "Paste the whole error, down to its last line, or describe the symptom in a few words.",
    "To find the fault yourself, take the pipeline apart. After each step, print "
    "`dataset.element_spec` and `next(iter(dataset))`. The fault is in the first step that fails "
    "or surprises you.",
)
_ONLY_SIMILAR = "The problems below only share words with your text. Check whether one is yours."
_METHOD = Section("11_debugging", "The method")
_EXAMINE = Advice(
    "If no error was raised, let the dataset speak",
    GREY,
    notes=["`utils.examine(train, validation)` looks for such faults in your own pipeline."],
    sections=[Section("11_debugging", "All the checks in one call")],
)


@dataclass(frozen=True, repr=False)
class Explanation:
    """The entries that fit, the most specific first. False if there are none."""

    entries: tuple[Entry, ...]
    _said: str = ""  # the text's messages, squeezed
    _everything: str = ""  # the same, with the source lines of its traceback
    _unexplained: str = ""  # the part of the text that no known message accounts for
    _unknown_error: bool = False  # that part names an error
    _is_symptom: bool = False  # the text is a person's words, and no program's

    @functools.cached_property
    def closest(self) -> tuple[Entry, ...]:
        """Other entries with similar words, if no error is known. They may not apply."""
        if not self._unexplained:
            return ()
        known = {entry.name for entry in self.entries}
        others = [entry for entry, _ in closest(self._unexplained) if entry.name not in known]
        room = max(0, SHOWN - sum(not entry.notice for entry in self.entries))
        return tuple(_likeliest_first(entry, squeeze(self._unexplained)) for entry in others[:room])

    @property
    def causes(self) -> tuple[Cause, ...]:
        """Every cause of every entry, the most likely first."""
        return tuple(cause for entry in self.entries for cause in entry.causes)

    def __bool__(self) -> bool:
        return bool(self.entries)

    def __repr__(self) -> str:
        return "\n\n".join(box.text() for box in self._boxes())

    def _repr_html_(self) -> str:
        return "".join(box.html() for box in self._boxes())

    def _boxes(self) -> list[Advice]:
        listed = (*self.entries, *self.closest)
        boxes = [self._box(*pair) for pair in zip(listed, shares(listed), strict=True)]
        if not self.entries or self._unknown_error:
            title = f"The course knows no cause for {'the error' if self.entries else 'this'}"
            notes = (*_NEXT_STEPS, _ONLY_SIMILAR) if self.closest else _NEXT_STEPS
            boxes.insert(len(self.entries), Advice(title, GREY, notes=notes, sections=[_METHOD]))
        return [*boxes, _EXAMINE] if self._is_symptom else boxes

    def _box(self, entry: Entry, shown: int) -> Advice:
        doubt = self._doubt(entry)
        if entry not in self.entries:
            match, colour, notes = "Similar words", GREY, []
        elif doubt:
            match, colour, notes = "Possible match", ORANGE, [doubt]
        else:
            match, colour, notes = "Known message", BLUE, []
        # One entry covers related messages. Its heading shows the one that the reader has in hand.
        message = entry.message
        if not strength((message,), self._said):
            message = wording(entry.also, self._said) or message
        title = f"{match}: {entry.symptom}".rstrip()
        causes, folded = entry.causes[:shown], entry.causes[shown:]
        sections = [entry.section] if entry.section else []
        return Advice(title, colour, message, notes, causes, folded, sections)

    def _doubt(self, entry: Entry) -> str:
        """Why the entry is only a guess. Empty if the text holds its very message."""
        if not strength(entry.phrases, self._said):
            return "Only your words led here. Check that this is your problem."
        if entry.context and not strength((entry.context,), self._everything):
            return "Other code can give this message too, for other reasons."
        if entry.general:
            return "Many faults give such a message. Yours may not be listed."
        return ""


def explain(message: str | BaseException | EllipsisType = ...) -> Explanation:
    """Look up an exception, a pasted error or log, or a few words about a silent fault.

    With no argument, look up the last error that stopped a cell.
    """
    if message is ...:
        if (last := getattr(sys, "last_value", None)) is None:
            raise ValueError("No cell has failed yet. Give explain a message, in quotes.")
        message = last
    if isinstance(message, BaseException):
        message = "".join(traceback.format_exception(message))
    if not isinstance(message, str):
        raise TypeError(
            f"explain takes an exception or the text of a message, not {type(message).__name__}."
        )
    text = _tracebacks.plain(message)
    said = _tracebacks.messages(text)
    squeezed, everything = squeeze(said), squeeze(text)
    found = _by_message(text, squeezed, everything)
    error = _tracebacks.last_error(said)
    if any(not entry.notice for entry in found) or (found and not error):
        return Explanation(tuple(found), squeezed, everything)
    is_symptom = not error and not _tracebacks.has_frames(text)
    if is_symptom:
        found = _by_description(text)
    unexplained = (error or said)[:_LONGEST_COMPARED]
    return Explanation(tuple(found), squeezed, everything, unexplained, bool(error), is_symptom)


def _by_message(text: str, said: str, everything: str) -> list[Entry]:
    framed = _tracebacks.has_frames(text)
    worded = [entry for entry in entries() if entry.message and not entry.last]
    placed = {entry.name for entry in worded if strength((entry.context,), everything)}
    # A message that was pasted alone has no context to show.
    possible = [
        entry
        for entry in worded
        if not entry.context or entry.name in placed or not (framed or entry.common)
    ]
    found = [entry for entry in possible if strength(entry.phrases, said)]
    if any(entry.name in placed and not (entry.general or entry.notice) for entry in found):
        found = [entry for entry in found if not entry.context or entry.name in placed]
    found = found or [e for e in entries() if e.last and ends_with(e.phrases, said)]
    if not found and not text.rstrip().endswith(tuple("'\"`")):  # a quoted name is complete
        found = [entry for entry in possible if breaks_off_in(entry.phrases, said)]
    if any(not entry.general and not entry.notice for entry in found):
        found = [entry for entry in found if not entry.general]
    quoted = {entry.name: squeeze(wording(entry.phrases, said)) for entry in found}

    def only_the_start_of_another(entry: Entry) -> bool:
        own = quoted[entry.name]
        return entry.general and any(w != own and w.startswith(own) for w in quoted.values())

    def rank(entry: Entry) -> tuple[bool, bool, int]:
        out_of_place = bool(entry.context) and entry.name not in placed
        return entry.notice, out_of_place, -strength(entry.phrases, said)

    found = sorted((entry for entry in found if not only_the_start_of_another(entry)), key=rank)
    return [_likeliest_first(entry, said) for entry in found]


def _likeliest_first(entry: Entry, said: str) -> Entry:
    causes = [cause for cause in entry.causes if not cause.only or strength(cause.only, said)]
    causes.sort(key=lambda cause: -strength(cause.clues + cause.only, said))
    return replace(entry, causes=tuple(causes))


def _by_description(text: str) -> list[Entry]:
    if len(text) not in _DESCRIPTION:
        short = len(text) < _DESCRIPTION.start
        return [entry for entry in entries() if short and says(entry.words, text)]
    ranked = closest(text)
    # Only Latin letters are compared, so in another script a few stray words would decide.
    if not ranked or any(letter.isalpha() and not letter.isascii() for letter in text):
        return []
    (entry, score), *others = ranked
    has_rival = any(other >= _RIVAL * score for _, other in others)
    alike = score >= _SURE and bool(entry.descriptions)
    named = len(text) <= _LONGEST_WITH_KEY_WORDS and says(entry.words, text)
    return [_likeliest_first(entry, squeeze(text))] if (alike or named) and not has_rival else []
