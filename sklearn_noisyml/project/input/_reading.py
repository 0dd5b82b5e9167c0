"""The errors and warnings of the library's readers, as those of a project."""

import ast
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..._messages import Argument, InputError, note, pieces_of

_LITERAL = r"'(?:[^'\\\n]|\\[nt\\'])*'|-?[1-9]\d*"
# load_votes and Votes speak of their own keywords, as in layout='wide'. A project has each of them too.
_KEYWORD = re.compile(
    r"\b(?P<name>items?|annotator|label|label_separator|missing_label|layout|duplicates|scale|classes)="
    rf"(?P<value>{_LITERAL}|\[(?:{_LITERAL})(?:, (?:{_LITERAL}))*\])?"
)
_RENAMED = {"missing_label": "missing"}


@contextmanager
def reading(source: Any) -> Iterator[None]:
    """Let each error and warning carry the arguments that it names, and begin with any file's name."""
    start = [f"{source}: "] if isinstance(source, str | os.PathLike) else []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            yield
    except ValueError as error:
        raise InputError(*start, *_with_arguments(error)) from error
    for warning in caught:
        if issubclass(warning.category, UserWarning):
            note(*start, *_with_arguments(warning.message))
        else:
            warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)


def _with_arguments(message: Exception | str) -> Iterator[Any]:
    for piece in pieces_of(message):
        end = 0
        for found in _KEYWORD.finditer(piece) if isinstance(piece, str) else ():
            yield piece[end : found.start()]
            value = None if found["value"] is None else ast.literal_eval(found["value"])
            yield Argument(_RENAMED.get(found["name"], found["name"]), value)
            end = found.end()
        yield piece[end:] if end else piece
