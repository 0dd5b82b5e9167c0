"""How a run tells its front, the command or the page, what it does and what it noticed."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Progress:
    """`step` is told at once what is about to be done. `bars` says whether to draw progress bars."""

    step: Callable[[str], None] = lambda text: None
    bars: bool = False


def note(text: str) -> None:
    """Say something along with the summary, as is done with the library's warnings."""
    warnings.warn(text, stacklevel=2)


@contextmanager
def about(file: Path) -> Iterator[None]:
    """Name the file in each error and warning."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            yield
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from error
    for warning in caught:
        note(f"{file}: {warning.message}")
