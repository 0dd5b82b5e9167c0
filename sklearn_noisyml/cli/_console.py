"""What the commands print."""

import re
import sys
from collections.abc import Sequence

from .._project._notes import Progress

# The readers' messages write an argument as name= or name=value. The command has an option for each.
_ARGUMENT = re.compile(
    r"\b(items?|annotator|label|label_separator|missing_label|layout|duplicates|scale|classes)=(?=([^\s.,])?)"
)
_NEEDS_PYTHON = re.compile(
    r", or (name its encoding by passing|pick the answers out yourself).*(?=\.$)"
    r"| [^.]* Votes\.from_long\.| Check \d+ random labels and pass them as gold.*"
)


def as_options(message: str) -> str:
    """A message of the library, in the words of the command."""

    def option(found: re.Match) -> str:
        return f"--{found[1].replace('missing_label', 'missing').replace('_', '-')}{' ' * bool(found[2])}"

    message = _ARGUMENT.sub(option, _NEEDS_PYTHON.sub("", message))
    return re.sub(r"\b([Tt]he) gold\b", r"\1 review", message.replace("gold label", "checked label"))


def step(text: str) -> None:
    """Show progress. The first step comes after all input is read, so that an error stands alone."""
    print(f"{text} ...", file=sys.stderr, flush=True)


def progress() -> Progress:
    return Progress(step, bars=sys.stderr.isatty())


def print_summary(lines: Sequence[str], notes: Sequence[str]) -> None:
    text = "\n".join([*(f"Note: {one}" for one in dict.fromkeys(notes)), *lines])
    encoding = sys.stdout.encoding or "utf-8"  # which on Windows may lack the letters of a column's name
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
