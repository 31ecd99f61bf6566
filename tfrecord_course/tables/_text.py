"""A file's bytes as blocks of text."""

import codecs
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

from tfrecord_course.tables import _job

_BINARY = "It holds binary data, not a table. If it is text after all, set encoding=."


@dataclass(frozen=True)
class Text:
    """An iterable of blocks, which may end anywhere in a line."""

    file: IO[bytes]
    encoding: str
    breaks: list[int]  # how many lines end in each block

    def __iter__(self) -> Iterator[str]:
        self.file.seek(0)
        decoder = codecs.getincrementaldecoder(self.encoding)()
        for number in range(len(self.breaks)):
            try:
                last = number == len(self.breaks) - 1
                text = decoder.decode(self.file.read(_job.PIECE_BYTES), last)
            except UnicodeDecodeError as error:
                raise self._undecodable(error, sum(self.breaks[:number])) from None
            yield text if number else text.lstrip("\ufeff")

    def __len__(self) -> int:
        return len(self.breaks)

    def _undecodable(self, error: UnicodeDecodeError, lines_above: int) -> ValueError:
        above = error.object[: error.start].decode(error.encoding, "replace")
        if b"\0" in error.object and not lines_above and "\n" not in above:
            return ValueError(_BINARY)
        rest = error.object[error.start :][:60].decode(error.encoding, "replace")
        line = above.rpartition("\n")[2][-40:] + rest.splitlines()[0]
        return ValueError(
            f"Line {lines_above + above.count(chr(10)) + 1} is not valid {self.encoding.upper()}: "
            f'{line!r}. Save the table as "CSV UTF-8", or name its code page, as in '
            'encoding="cp1252" for Windows in Western Europe and the Americas.'
        )


def survey(file: IO[bytes], job: _job.Job) -> Text:
    """Go through the file once, so that a refusal is quick."""
    size, breaks = 0, []
    top = file.read(4096)
    file.seek(0)
    for block in job.progress(iter(partial(file.read, _job.PIECE_BYTES), b""), "Measuring"):
        size += len(block)
        job.limit_total("bytes", size)
        breaks.append(block.count(b"\n") or block.count(b"\r"))
    if not size:
        raise ValueError("The file is empty.")
    job.size = max(job.size, size)
    # "utf-16" does not say which byte comes first, and the file's first bytes do.
    given = job.options.encoding
    encoding = json.detect_encoding(top) if given in (None, "utf-16") else str(given)
    if not given and top.decode(encoding, "replace").count("\0") > 1:
        raise ValueError(_BINARY)
    return Text(file, encoding, breaks)
