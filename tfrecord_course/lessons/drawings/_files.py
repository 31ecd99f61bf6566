"""Where records lie in files."""

from collections.abc import Sequence

from tfrecord_course.lessons.drawings._canvas import FAINT, TILE, WIDTH, Canvas, colour_of
from tfrecord_course.lessons.drawings.style import show


def file_index(starts: Sequence[int], title: str, *, alt: str = "") -> None:
    """Draw the frames between these byte positions to scale, and an index that points at them."""
    canvas, count = Canvas(25), len(starts) - 1
    edges = [12 + (WIDTH - 15) * start / starts[-1] for start in starts]
    canvas.text(0, 2, "Walking", weight="bold")
    canvas.text(0, 8.5, "The file", weight="bold")
    canvas.text(0, 19.5, "The index", weight="bold")
    canvas.text(edges[-1] + 0.5, 8.5, "...")
    for number in range(count):
        left, right, place = edges[number], edges[number + 1], 26 + 7 * number
        canvas.tile(left, 6, f"record {number}", colour_of(number), right - left, 5)
        canvas.arrow((left + 0.2, 5.7), (right - 0.2, 5.7), connectionstyle="arc3,rad=-0.35")
        hop = f"+{starts[number + 1] - starts[number]}"
        canvas.text((left + right) / 2, 1.8, hop, "center")
        canvas.tile(place, 18, starts[number], colour_of(number), 7)
        canvas.text(place + 3.5, 23, f"[{number}]", "center")
        canvas.arrow((place + 3.5, 17.8), (left + 0.2, 11.2))
    canvas.text(26.5 + 7 * count, 19.5, "...")
    show(alt, title=title)


def two_passes(
    source: Sequence[int],
    dealt: Sequence[Sequence[int]],
    shuffled: Sequence[Sequence[int]],
    title: str,
    *,
    alt: str = "",
) -> None:
    """Draw a stream, the piles into which it was dealt, and those piles once shuffled."""
    canvas, gap = Canvas(30), 3
    width = (WIDTH - gap * (len(dealt) - 1)) / len(source)
    left = gap * (len(dealt) - 1) / 2
    canvas.text(0, 1, "The stream", weight="bold")
    canvas.tiles(left, 3, source, FAINT, width)
    x = 0.0
    for number, (pile, mixed) in enumerate(zip(dealt, shuffled, strict=True)):
        for place, value in enumerate(pile):
            start = left + width * (source.index(value) + 0.5)
            canvas.arrow((start, 6.2), (x + width * (place + 0.5), 13.8), colour_of(number), lw=1)
        for y, values in [(14, pile), (23, mixed)]:
            canvas.tiles(x, y, values, colour_of(number), width)
            canvas.frame(x, y, width * len(pile), TILE)
        x += width * len(pile) + gap
    canvas.text(0, 19, "After pass 1: each record is in a random pile", weight="bold")
    canvas.text(0, 28, "After pass 2: each pile is shuffled", weight="bold")
    show(alt, title=title)
