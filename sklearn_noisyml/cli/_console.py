"""What the commands print."""

import sys
from collections.abc import Sequence
from typing import TextIO

from .._messages import Argument, Message

_TAKE_PLAIN_WORDS = ("scale", "encoder", "image_encoder", "device")


def as_options(message: Exception | str) -> str:
    """An error or a note, with its arguments spelled as options."""
    return message.spelled(_option) if isinstance(message, Message) else str(message)


def _option(argument: Argument) -> str:
    option = "-o" if argument.name == "folder" else "--" + argument.name.replace("_", "-")
    if argument.value is None or argument.value is True:
        return option
    if argument.name in _TAKE_PLAIN_WORDS:
        return f"{option} {argument.value}"
    values = argument.value if isinstance(argument.value, list) else [argument.value]
    return " ".join([option, *map(repr, values)])


def print_summary(lines: Sequence[str], notes: Sequence[str], file: TextIO | None = None) -> None:
    file = file or sys.stdout
    encoding = file.encoding or "utf-8"  # which on Windows may lack the letters of a column's name
    for line in [*(f"Note: {one}" for one in dict.fromkeys(notes)), *lines]:
        print(line.encode(encoding, "backslashreplace").decode(encoding), file=file, flush=True)
