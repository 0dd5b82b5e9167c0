"""What the commands print."""

import re
import sys
from collections.abc import Sequence

from .._project._notes import Progress

# The library's messages name arguments where the command has options, and some ways out that need Python.
_AS_OPTIONS = {
    r", or (name its encoding by passing|pick the answers out yourself).*": ".",
    r" [^.]*, use Votes\.from_long\.| Check \d+ random labels and pass them as gold.*": "",
    r"\blabel and annotator\b": "label",
    r"\b(label)_(separator)=": r"--\1-\2 ",
    r"\blabel_separator\b": "--label-separator",
    r"\bmissing_label=(?=[^\s.,])": "--missing ",
    r"\bmissing_label\b=?": "--missing",
    r"\b(item|annotator|label|layout|duplicates|scale|classes)=": r"--\1 ",
    r"\b(with|[Pp]ass|Leave)(?: the argument)? (item|annotator|label|scale|classes)\b": r"\1 --\2",
    r"\b(items|classes) lacks": r"--\1 lacks",
    r"\b((?:columns?|these|labels|codes|highest) (?:in|as)) (item|annotator|label|classes)\b": r"\1 --\2",
    r"\bgold label": "checked label",
    r"\b([Tt]he) gold\b": r"\1 review",
    r"\bload_votes\b": "the readers",
}


def as_options(message: str) -> str:
    for pattern, replacement in _AS_OPTIONS.items():
        message = re.sub(pattern, replacement, message)
    return message


def step(text: str) -> None:
    """Show progress. The first step comes after all input is read, so that an error stands alone."""
    print(f"{text} ...", file=sys.stderr, flush=True)


def progress() -> Progress:
    return Progress(step, bars=sys.stderr.isatty())


def print_summary(lines: Sequence[str], notes: Sequence[str]) -> None:
    text = "\n".join([*(f"Note: {one}" for one in dict.fromkeys(notes)), *lines])
    encoding = sys.stdout.encoding or "utf-8"  # which on Windows may lack the letters of a column's name
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
