"""Find the catalogue's phrases in a text.

In a phrase, "…" is a gap and "{this|that}" is a choice. Case, white space, quotation marks and
braces do not count: terminals, web pages and versions of TensorFlow all change them.
"""

import functools
import itertools
import re

_LONGEST_GAP = 200
_SHORTEST_START = 20
_IGNORED = re.compile(r"[\s'\"`‘’“”{}\\]+")


def squeeze(text: str) -> str:
    """The text without what does not count."""
    return _IGNORED.sub("", text).lower()


def wording(phrases: tuple[str, ...], squeezed: str) -> str:
    """The longest phrase that occurs, with its choices made. Empty if none occurs."""
    found = [
        choice
        for phrase in phrases
        if _longest_fixed_part(phrase) in squeezed  # one quick search rules out most phrases
        for choice in spellings(phrase)
        if _pattern(choice).search(squeezed)
    ]
    return max(found, key=_fixed_length, default="")


def strength(phrases: tuple[str, ...], squeezed: str) -> int:
    """How many fixed characters the longest phrase that occurs has; 0 if none occurs."""
    return _fixed_length(wording(phrases, squeezed))


def ends_with(phrases: tuple[str, ...], squeezed: str) -> bool:
    """Whether one of the phrases is the last thing in the text."""
    return squeezed.rstrip(":.…").endswith(tuple(squeeze(p).rstrip(":") for p in phrases))


def breaks_off_in(phrases: tuple[str, ...], squeezed: str) -> bool:
    """Whether the text ends partway through a phrase, as an issue's title often does."""
    text = squeezed.rstrip(".…")
    tail = text[-_SHORTEST_START:]
    return len(tail) == _SHORTEST_START and any(
        text.endswith(start[: start.index(tail)] + tail)
        for phrase in phrases
        for start, *_ in map(_pieces, spellings(phrase))
        if tail in start
    )


def says(phrases: tuple[str, ...], description: str) -> bool:
    """Whether there are phrases, and a person's own words hold each, from the start of a word."""
    plain = description.lower().replace("’", "'")
    return bool(phrases) and all(
        any(re.search(rf"(?<![a-z]){re.escape(words)}", plain) for words in spellings(phrase))
        for phrase in phrases
    )


@functools.cache
def spellings(phrase: str) -> list[str]:
    """The phrase with its choices made, in every way."""
    return ["".join(choice) for choice in itertools.product(*_options(phrase))]


def examples(phrase: str) -> list[str]:
    """Just enough spellings to show each option once."""
    parts = _options(phrase)
    turns = range(max(map(len, parts)))
    return ["".join(part[turn % len(part)] for part in parts) for turn in turns]


def _options(phrase: str) -> list[list[str]]:
    return [part.split("|") for part in re.split(r"[{}]", phrase)]


@functools.cache
def _longest_fixed_part(phrase: str) -> str:
    return max(map(squeeze, re.split(r"\{.*?\}|…", phrase)), key=len)


@functools.cache
def _pieces(choice: str) -> list[str]:
    return squeeze(choice).split("…")


def _fixed_length(choice: str) -> int:
    return sum(map(len, _pieces(choice)))


@functools.cache
def _pattern(choice: str) -> re.Pattern[str]:
    first, *rest = map(re.escape, _pieces(choice))
    # Atomic groups never retry a gap, so the time stays in proportion to the text.
    return re.compile(first + "".join(f"(?>.{{0,{_LONGEST_GAP}}}?{piece})" for piece in rest))
