"""Tell the messages in a pasted text from the source code that its tracebacks quote."""

import re

# The escape character itself is often lost in pasting, or spelt out in a notebook's JSON.
_COLOUR = re.compile(r"(?:\x1b|\\x1b|\\u001b|\\033|\^\[|[␛←�])?\[\d[\d;]{0,30}m")
_QUOTE_MARK = re.compile(r"(?m)^(?:> ?|# )+")
_ASIDE = " (see above for traceback)"  # TensorFlow 1 puts this between an error's name and its text
_START = "Traceback (most recent call last)"
_END = re.compile(r"(?<![\w.])[\w.]{0,100}(?:Error|Exception|Warning|StopIteration|Interrupt) ?:\s")
_FRAME = re.compile(r'( *)(?:File ".*", line \d+|\S+:\d+ \S+ *\**$)')
_NUMBERED_SOURCE = re.compile(r" *-*> *\d+ | {2,}\d+ ")


def plain(text: str) -> str:
    """The text without a terminal's colour codes, a forum's quotation marks or comment signs."""
    return _QUOTE_MARK.sub("", _COLOUR.sub("", text)).replace(_ASIDE, "")


def has_frames(text: str) -> bool:
    """Whether the text says where the error happened, as well as what it was."""
    return _START in text or any(_FRAME.match(line) for line in text.splitlines())


def messages(text: str) -> str:
    """The text without its frames and their source lines."""
    before, *tracebacks = _without_source_lines(text).split(_START)
    kept = [before]
    for traceback in tracebacks:  # this also works when a paste has lost its indentation
        end = _END.search(traceback)
        kept.append(traceback[end.start() :] if end else traceback)
    return "\n".join(kept)


def last_error(said: str) -> str:
    """The messages from the name of the last error on. Empty if they name none."""
    starts = [name.start() for name in _END.finditer(said) if "Warning" not in name[0]]
    return said[starts[-1] :] if starts else ""


def _without_source_lines(text: str) -> str:
    kept = []
    source_indent = None
    for line in text.splitlines():
        frame = _FRAME.match(line)
        if frame and not _END.search(line):
            source_indent = frame[1] + " "
        elif source_indent and line.startswith(source_indent) and not _END.match(line.lstrip()):
            continue
        elif not _NUMBERED_SOURCE.match(line):
            source_indent = None
            kept.append(line)
    return "\n".join(kept)
