"""Show the errors that a lesson provokes on purpose, and the way to the known ones."""

from collections.abc import Iterator
from contextlib import contextmanager

from tfrecord_course import errors
from tfrecord_course.display import RED, Box
from tfrecord_course.errors.logs import SCRATCH_PREFIX, describe_error, native_log

__all__ = ["SCRATCH_PREFIX", "index", "native_log", "raises"]


@contextmanager
def raises(kind: type[BaseException], text: str) -> Iterator[None]:
    """Show the error that the block raises. Fail unless it is a `kind` that mentions `text`."""
    try:
        with native_log():  # the log would only repeat the error
            yield
    except kind as error:
        name, _, message = describe_error(error).partition(": ")
        if text not in message:
            raise AssertionError(f"Expected the {name} to mention {text!r}.") from error
        Box(name, RED, [("", message)]).show()
    else:
        raise AssertionError(f"Expected a {kind.__name__}, but the block ran without an error.")


def index() -> None:
    """Show the kinds of known messages and symptoms, with links to the page of errors."""
    from IPython.display import display

    titles = "\n".join(kind.title for kind in errors.kinds())
    display({"text/html": errors.index(), "text/plain": titles}, raw=True)
