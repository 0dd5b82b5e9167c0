"""Tags are matched by position. Their names show when the positions differ."""

from typing import Any

import pandas as pd

from ..votes import Votes
from ..votes._encode import listing


def tag_names(y: Any, y_pred: Any) -> list[Any] | None:
    """The tags of the labels, or else of the predictions, which must not name any in another place."""
    names = [found for found in map(_names, (y, y_pred)) if found is not None]
    tags = set(names[0]) if len(names) == 2 else set()
    if tags and any(name in tags and name != tag for tag, name in zip(*names, strict=False)):
        raise ValueError(f"The columns of y_pred must stand in the order of the tags: {listing(names[0])}.")
    return names[0] if names else None


def _names(labels: Any) -> list[Any] | None:
    if isinstance(labels, Votes):
        return labels.classes.tolist() if labels.ndim == 2 else None
    columns = getattr(labels, "columns", None)
    return None if columns is None or isinstance(columns, pd.RangeIndex) else list(columns)
