"""Which items the report shows, and what it shows of each."""

import base64
import io
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from .._state import State

_N_WORST = 12
_N_OUTLIERS = 6
_PICTURE_SIZE = 240
_LONGEST_FIELD = 40  # characters. A longer cell is shown as a paragraph.


def worst_rows(state: "State") -> list[int]:
    """Half are confirmed errors, if there are enough, and half are the likeliest of the unchecked ones."""
    outcomes = state.outcomes[~state.outcomes["is_dropped"]]
    is_checked = outcomes["is_checked"]
    if state.run.is_votes and state.findings.std is not None:  # ratings are not right or wrong
        unchecked = outcomes.index[~is_checked]
        return pd.Series(state.findings.std)[unchecked].nlargest(_N_WORST).index.tolist()
    doubt = outcomes["doubt"]
    confirmed = outcomes.index[is_checked & (doubt > 0)].tolist()
    suspects = doubt[~is_checked & (doubt > 0)].nlargest(_N_WORST).index.tolist()
    n_confirmed = max(_N_WORST // 2, _N_WORST - len(suspects))
    return [*confirmed[:n_confirmed], *suspects][:_N_WORST]


def outlier_rows(state: "State") -> list[int]:
    """The unanswered items that lie farthest from all others."""
    scores = pd.Series(state.run.outlier_score, dtype=float).drop(list(state.answers))
    return scores.dropna().nlargest(_N_OUTLIERS).index.tolist()


def open_conflicts(state: "State") -> list[list[int]]:
    """The groups of duplicates whose labels in the cleaned table differ, with two such rows first.

    A group is settled when its labels agree, or when a reviewer has checked each of its items.
    """
    labels = state.review.labels
    checks = state.review.checks
    duplicates = state.run.duplicates
    conflicts = []
    for _, group in duplicates[duplicates["conflict"].astype(bool)].groupby("group", sort=False)["item"]:
        rows = group.to_numpy(dtype=int)
        rows = rows[~checks.is_dropped[rows] & pd.notna(labels[rows])]
        is_repeat = pd.Series(labels[rows], dtype=object).duplicated().to_numpy()
        if np.count_nonzero(~is_repeat) > 1 and not checks.is_checked[rows].all():
            conflicts.append(rows[np.argsort(is_repeat, kind="stable")].tolist())
    return conflicts


def example(state: "State", row: int) -> dict[str, Any]:
    """The item's outcome, with its pictures, its prose, its other filled cells and its votes."""
    run = state.run
    cells = {name: cell for name, cell in run.texts([row]).iloc[0].items() if cell}
    pictures = []
    texts = []
    fields = []
    for name, cell in cells.items():
        if name in run.picture_columns:
            try:
                jpeg = thumbnail(run.picture(row, name), _PICTURE_SIZE)
                pictures.append(base64.b64encode(jpeg).decode())
            except ValueError:
                fields.append((name, cell))
        elif len(cell) > _LONGEST_FIELD or run.columns.decisions[name].kind == "text":
            texts.append(cell)
        else:
            fields.append((name, cell))
    votes = Counter(label for _, label in run.votes_on([row])[0]) if run.is_votes else Counter()
    content = {"pictures": pictures, "texts": texts, "fields": fields, "votes": votes.most_common()}
    return state.outcomes.iloc[row].to_dict() | content | {"item": run.ids[row]}


def thumbnail(path: Path, size: int) -> bytes:
    """A JPEG whose sides are at most `size`. It is made from the pixels alone, and so has no metadata."""
    from PIL import Image

    from ...embedding._images import open_image

    picture = open_image(path, least_side=size)
    picture.thumbnail((size, size))
    file = io.BytesIO()
    Image.frombytes("RGB", picture.size, picture.tobytes()).save(file, "JPEG", quality=88)
    return file.getvalue()
