"""The progress bar of a long fit."""

from collections.abc import Iterable
from typing import Any

from tqdm.auto import tqdm


def progress(
    steps: Iterable[Any] | None = None, *, verbose: bool | int, description: str, total: int | None = None
) -> tqdm:
    """Wrap `steps` in a bar that is silent unless `verbose` asks."""
    return tqdm(steps, desc=description, total=total, disable=not verbose)
