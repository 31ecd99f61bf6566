"""Sentences in eight languages, from the translations that Django ships."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

_LANGUAGES = {
    "de": "German",
    "es": "Spanish",
    "fi": "Finnish",
    "it": "Italian",
    "ja": "Japanese",
    "pt_BR": "Portuguese",
    "ru": "Russian",
    "uk": "Ukrainian",
}
_MARKUP = re.compile(r"[%<{_\n]")


def sentences() -> list[tuple[str, str]]:
    """Sorted (sentence, language) pairs, each once, by Django's translators (BSD licence)."""
    pairs = {
        (text, language)
        for code, language in _LANGUAGES.items()
        for english, text in _translations(code)
        if len(english.split()) >= 3 and text != english and not _MARKUP.search(english + text)
    }
    times = Counter(text for text, _ in pairs)
    return sorted(pair for pair in pairs if times[pair[0]] == 1)


def _translations(code: str) -> Iterator[tuple[str, str]]:
    from babel.messages.mofile import read_mo

    root = Path(str(metadata.distribution("django").locate_file("django")))
    for part in [root / "conf", *(root / "contrib").iterdir()]:
        for path in part.glob(f"locale/{code}/LC_MESSAGES/*.mo"):
            for message in read_mo(io.BytesIO(path.read_bytes())):
                if isinstance(message.id, str):  # and not a singular with its plural
                    yield message.id, str(message.string)
