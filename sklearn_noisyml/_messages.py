"""Notes and errors that carry the arguments which they mean, so that each front can spell those its way."""

import inspect
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Argument:
    """A keyword argument that a message speaks of, with the value that it suggests, if any."""

    name: str
    value: Any = None

    def __str__(self) -> str:
        return f"{self.name}=" if self.value is None else f"{self.name}={self.value!r}"


class Message(Exception):
    """Made of pieces of text and of arguments, as in ``InputError("Name it with ", Argument("id"), ".")``."""

    def spelled(self, spell: Callable[[Argument], str]) -> str:
        """The text, with each argument as `spell` writes it."""
        return "".join(spell(piece) if isinstance(piece, Argument) else str(piece) for piece in self.args)

    def __str__(self) -> str:
        return self.spelled(str)


class InputError(Message, ValueError):
    """Input that cannot be used. The message names the cause and the way out."""


class Note(Message, UserWarning):
    """Something that the user should know, although the work goes on."""


def note(*pieces: str | Argument) -> None:
    """Warn of something. The command prints it above its summary."""
    warnings.warn(Note(*pieces), stacklevel=level_of_the_user())


def level_of_the_user() -> int:
    """The `stacklevel` at which the caller's warning points to the user's own line."""
    passed_over = (__package__, "contextlib", "functools")
    for level, (frame, _) in enumerate(traceback.walk_stack(inspect.currentframe())):
        if frame.f_globals.get("__name__", "").partition(".")[0] not in passed_over:
            return level
    return 1


def pieces_of(message: Exception | str) -> tuple[Any, ...]:
    """The pieces of any error or warning, to be put into a longer message."""
    return message.args if isinstance(message, Message) else (str(message),)


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Begin each error and warning with the name of a file, or of whatever else they are about."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            yield
    except ValueError as error:
        raise InputError(f"{subject}: ", *pieces_of(error)) from error
    for warning in caught:
        note(f"{subject}: ", *pieces_of(warning.message))
