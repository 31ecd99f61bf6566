"""Rank the entries by the wording that they share with a text. This proves nothing."""

import functools
import re
from typing import Any

from tfrecord_course.errors._catalogue import Entry, entries
from tfrecord_course.errors._phrases import says

_LEAST = 0.25  # below this score, what is shared is mostly chance
_WHOLE = (
    0.7  # the share of a score that comes from the whole entry; its closest line gives the rest
)
_OFTEN_DESCRIBED = 0.3  # added to the weight of an entry that people tell in their own words
_NOTHING_FAILED = 0.6  # and to that of a silent fault, if the text speaks of no error
_KEY_WORDS = 0.1
_FAILURE = re.compile(
    r"(?<!no )(?<!any )(?<!without )(?<!without an )error|fail|rais|throw|cannot", re.I
)


def closest(text: str) -> list[tuple[Entry, float]]:
    """The entries that resemble the text, with their scores, the closest first."""
    vectoriser, passages = _fitted()
    similarities = iter((passages @ vectoriser.transform([text]).T).toarray().ravel())
    quiet = not _FAILURE.search(text)
    found = []
    for entry in entries():
        whole, *lines = [next(similarities) for _ in _passages(entry)]
        score = _WHOLE * whole + (1 - _WHOLE) * max(lines)
        weight = 1.0
        if entry.descriptions or entry.symptom:
            weight += _OFTEN_DESCRIBED
        if entry.symptom and quiet:
            weight += _NOTHING_FAILED
        score *= weight
        if says(entry.words, text):
            score += _KEY_WORDS
        if score >= _LEAST:
            found.append((entry, score))
    return sorted(found, key=lambda pair: -pair[1])


@functools.cache
def _fitted() -> tuple[Any, Any]:
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow, and seldom needed

    # Pieces of four letters survive a word's ending, a misspelling and a NameLikeThis.
    vectoriser = TfidfVectorizer(
        preprocessor=_letters, analyzer="char_wb", ngram_range=(4, 4), sublinear_tf=True
    )
    passages = [passage for entry in entries() for passage in _passages(entry)]
    return vectoriser, vectoriser.fit_transform(passages)


def _letters(text: str) -> str:
    """The words, without the class of an error: unrelated faults share that."""
    return re.sub(r"[\w.]*error:|[^a-z]", " ", text.lower())


def _passages(entry: Entry) -> list[str]:
    """Everything about the entry as one text, and then each way of telling it."""
    lines = [entry.message or entry.symptom, *entry.also, *entry.descriptions]
    advice = [f"{cause.cause} {cause.fix}" for cause in entry.causes]
    return [" ".join([*lines, *entry.words, *advice]), *lines]
