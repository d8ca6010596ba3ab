"""The one error that means "the user's input is at fault"."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Bad input. The message, in Korean, names the cause and the remedy; the command line exits with status 2."""


@contextmanager
def os_errors_as(problem: str, place: object = None) -> Iterator[None]:
    """Turn an `OSError` into an `InputError` that names its file, or else the `place`, with the problem and cause."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or place}: {problem} ({error.strerror}).") from error
