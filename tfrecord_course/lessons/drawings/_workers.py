"""Threads and processes that share the work."""

from collections.abc import Mapping, Sequence
from typing import Any

from tfrecord_course.lessons.drawings._canvas import FAINT, TILE, Canvas, colour_of
from tfrecord_course.lessons.drawings.style import BLUE, ORANGE, RED, SKY, show


def _queue(canvas: Canvas, y: float, items: Sequence[Any], colour: str, width: float) -> None:
    """A queue whose oldest item is on the right, where it leaves."""
    canvas.tiles(76 - width * len(items), y, list(items)[::-1], colour, width)
    canvas.frame(34, y - 0.3, 42, TILE + 0.6)


def queues(
    names: Sequence[str], waiting: Sequence[int], batch: Sequence[int], title: str, *, alt: str = ""
) -> None:
    """Draw a queue pipeline at one moment: file names and records that wait, and a batch taken."""
    canvas = Canvas(32)
    threads = [
        ("runner's thread 1", "puts file names in", "queue of file names"),
        ("runner's thread 2", "reads and parses\none record at a time", "queue of parsed records"),
        ("your own thread", "session.run takes\na batch", "a batch"),
    ]
    for line, (thread, job, holder) in enumerate(threads):
        y = 11.5 * line
        canvas.frame(0, y, 26, 8.5, fc="#F3F3F3")
        canvas.text(13, y + 1.9, thread, "center", weight="bold")
        canvas.text(13, y + 5.6, job, "center")
        canvas.arrow((26.5, y + 5), (33.5, y + 5))
        canvas.text(34, y + 1.2, holder)
    _queue(canvas, 3.5, names, ORANGE, 14)
    _queue(canvas, 15, waiting, SKY, 5)
    canvas.tiles(34, 26.5, batch, SKY, 5)
    for y in (5, 16.5):
        canvas.axes.plot([76, 79, 79, 30], [y, y, y + 4.6, y + 4.6], color="#333333", lw=1.4)
        canvas.arrow((30, y + 4.6), (26.3, y + 7.5))
    show(alt, title=title)


def mispairing(
    turns: Sequence[tuple[str, str]],
    inputs: Sequence[int],
    labels: Sequence[int],
    title: str,
    *,
    alt: str = "",
) -> None:
    """Draw threads taking (thread, action) turns, and the two queues that they leave behind."""
    canvas, width = Canvas(27), 68 / len(turns)
    threads = list(dict.fromkeys(thread for thread, _ in turns))
    canvas.arrow((12, 2), (80, 2))
    canvas.text(46, 0.3, "time", "center")
    for lane, thread in enumerate(threads):
        canvas.text(0, 5 + 3.6 * lane, thread)
        canvas.tile(12, 3.5 + 3.6 * lane, "", "#EEEEEE", 68)
    for place, (thread, action) in enumerate(turns):
        lane = threads.index(thread)
        canvas.tile(12 + place * width, 3.5 + 3.6 * lane, action, colour_of(lane), width)
    for y, name, values in [(15, "queue of inputs", inputs), (20, "queue of labels", labels)]:
        canvas.text(0, y + 1.5, name)
        canvas.tiles(16, y, values, [colour_of(value % 2) for value in values], 10)
    for place, (given, label) in enumerate(zip(inputs, labels, strict=True)):
        right = given == label
        canvas.frame(
            16.2 + 10 * place, 14.5, 9.6, 9, ec="#555555" if right else RED, lw=1 if right else 2.5
        )
        canvas.text(21 + 10 * place, 25.5, "right" if right else "wrong", "center")
    canvas.text(18 + 10 * len(inputs), 19, "They come out\nin these pairs.")
    show(alt, title=title)


def shares(
    panels: Mapping[str, Sequence[Sequence[int]]],
    files: int,
    count: int,
    title: str,
    *,
    alt: str = "",
) -> None:
    """For each way of sharing `count` records in equal `files`, draw the ids each worker got."""
    panel = 6 + TILE * max(map(len, panels.values()))
    canvas, size = Canvas(panel * len(panels) + 1), count // files
    width = 68 / (count + 0.5 * files)
    for index, (way, workers) in enumerate(panels.items()):
        top = panel * index + 3
        canvas.text(0, top - 2, way, weight="bold")
        for worker, got in enumerate(workers):
            y = top + TILE * worker
            canvas.text(0, y + 1.5, f"worker {worker}")
            for number in range(count):
                x = 12 + width * (number + 0.5 * (number // size))
                canvas.tile(x, y, "", colour_of(worker) if number in got else FAINT, width)
    for file in range(files):
        x = 12 + width * (file * (size + 0.5) + size / 2)
        canvas.text(x, panel * len(panels) - 1, f"file {file}", "center")
    show(alt, title=title)


def service(files: Mapping[str, Sequence[int]], title: str, *, alt: str = "") -> None:
    """Draw a dispatcher, the files that it handed to each of two workers, and the trainer."""
    canvas = Canvas(37)
    everything = sorted(number for numbers in files.values() for number in numbers)
    owner = {number: index for index, numbers in enumerate(files.values()) for number in numbers}
    canvas.frame(20, 0, 40, 8.5)
    canvas.text(40, 2, "dispatcher: hands out files", "center", weight="bold")
    canvas.tiles(
        40 - 2 * len(everything), 4.3, everything, [colour_of(owner[n]) for n in everything]
    )
    for index, (name, numbers) in enumerate(files.items()):
        middle = 23 + 37 * index
        canvas.arrow((34 + 12 * index, 8.8), (middle, 14.2))
        canvas.frame(middle - 17, 14.5, 34, 8.5)
        canvas.text(middle, 16.5, f"{name}: reads and parses", "center", weight="bold")
        if numbers:
            canvas.tiles(middle - 2 * len(numbers), 18.8, numbers, colour_of(index))
        canvas.arrow((middle, 23.3), (34 + 12 * index, 29.7))
    canvas.text(41, 11.5, "file numbers", "center")
    canvas.text(41, 25.5, "parsed records", "center")
    canvas.frame(20, 30, 40, 5)
    canvas.text(40, 32.5, "trainer: takes the results", "center", weight="bold")
    canvas.axes.plot([20, 2, 2], [32.5, 32.5, 4], "--", color=BLUE, lw=1.4)
    canvas.arrow((2, 4), (19.7, 4), BLUE, ls="--")
    canvas.text(2, 1.5, "the pipeline's graph", color=BLUE)
    show(alt, title=title)
