"""Tags are matched by position. Their names show when the positions differ."""

from typing import Any

import pandas as pd

from ..votes import Votes
from ..votes._encode import listing


def tag_names(y: Any, **predictions: Any) -> list[Any] | None:
    """The tags of the labels, or else of the predictions, which must not name any in another place."""
    tags = _names(y)
    for argument, predicted in predictions.items():
        names = _names(predicted)
        tags = tags or names
        if (
            tags
            and names
            and any(name != tag and name in tags for tag, name in zip(tags, names, strict=False))
        ):
            raise ValueError(
                f"The columns of {argument} must stand in the order of the tags: {listing(tags)}."
            )
    return tags


def _names(labels: Any) -> list[Any] | None:
    if isinstance(labels, Votes):
        return labels.classes.tolist() if labels.ndim == 2 else None
    columns = getattr(labels, "columns", None)
    return None if columns is None or isinstance(columns, pd.RangeIndex) else list(columns)
