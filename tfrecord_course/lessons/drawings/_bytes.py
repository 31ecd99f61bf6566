"""Bytes, and the frames of a file."""

from collections.abc import Iterator, Mapping, Sequence

from tfrecord_course.lessons.drawings._canvas import FAINT, WIDTH, Canvas
from tfrecord_course.lessons.drawings.style import BLUE, GREY, ORANGE, RED, SKY, YELLOW, show

_Part = tuple[str, bytes]
_BYTE_COLOURS = (GREY, BLUE, YELLOW, RED)  # these differ even as pale tints
_PER_ROW = 21


def byte_map(parts: Sequence[_Part], title: str, *, alt: str = "") -> None:
    """Draw (label, bytes) parts in hexadecimal, coloured by label. Text also shows its letters."""
    colours = dict(zip(dict.fromkeys(label for label, _ in parts), _BYTE_COLOURS, strict=False))
    cells = [
        (label, byte, part.isalpha() and len(part) > 1) for label, part in parts for byte in part
    ]
    height = 6 * -(-len(cells) // _PER_ROW)
    canvas, width = Canvas(height + 3), WIDTH / min(len(cells), _PER_ROW)
    for index, (label, byte, is_text) in enumerate(cells):
        row, column = divmod(index, _PER_ROW)
        text = f"{byte:02x}\n{chr(byte) if is_text else ''}"
        canvas.tile(column * width, 6 * row, text, colours[label], width, 5.2)
    canvas.legend(height + 0.3, colours)
    show(alt, title=title)


def example_parts(serialized: bytes) -> list[_Part]:
    """Split a serialised `Example` into structure, feature names, list types and values."""
    return list(_walk(serialized, depth=0))


def _walk(data: bytes, depth: int) -> Iterator[_Part]:
    # At every level of an Example, a field is a one-byte tag, a varint length and a body.
    while data:
        start = next(i for i in range(1, len(data)) if data[i] < 128) + 1
        tag, size = data[:1], data[1:start]
        end = start + sum((byte & 127) << (7 * i) for i, byte in enumerate(size))
        body, data = data[start:end], data[end:]
        yield ("list type" if depth == 3 else "tags and lengths", tag)
        yield ("tags and lengths", size)
        if depth == 2 and tag == b"\x0a":
            yield ("feature name", body)
        elif depth == 4:
            yield ("values", body)
        else:
            yield from _walk(body, depth + 1)


def varint(number: int, stored: bytes, title: str, *, alt: str = "") -> None:
    """Draw how a number of 8 to 14 bits became the two bytes `stored`."""
    canvas = Canvas(19)
    bits = f"{number:014b}"
    canvas.text(0, 1.5, f"{number} in binary")
    canvas.tiles(26, 0, list(bits), [ORANGE] * 7 + [SKY] * 7, 3)
    canvas.text(0, 10.5, "in the record")
    for x, source, byte, colour in [(20, 57.5, stored[0], SKY), (50, 36.5, stored[1], ORANGE)]:
        canvas.arrow((source, 3.3), (x + 13.5, 8.7))
        canvas.tiles(x, 9, list(f"{byte:08b}"), [GREY] + [colour] * 7, 3)
        canvas.code(x + 12, 14, f"{byte:02x}", "center", weight="bold")
        canvas.text(x, 17, "1: more follows" if byte > 127 else "0: the last byte")
    show(alt, title=title)


def deliveries(
    rows: Mapping[str, Sequence[int]], count: int, damaged: int, title: str, *, alt: str = ""
) -> None:
    """For each way of reading a file of `count` records, draw which of them it delivered."""
    canvas, width = Canvas(7 * len(rows) + 6), WIDTH / count
    for line, (name, numbers) in enumerate(rows.items()):
        canvas.code(0, 7 * line + 1, f"{name}: {len(numbers)} records")
        for number in range(count):
            lost = RED if number == damaged else FAINT
            canvas.tile(
                number * width, 7 * line + 2.5, "", BLUE if number in numbers else lost, width
            )
    bottom = 7 * len(rows)
    for number in (0, damaged, count - 1):
        canvas.text((number + 0.5) * width, bottom, str(number), "center")
    canvas.legend(bottom + 3, {"delivered": BLUE, "damaged": RED, "whole, but lost": FAINT})
    show(alt, title=title)
