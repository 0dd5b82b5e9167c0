"""From the columns that describe the items to a matrix of numbers."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline, make_union

from ..._optional import require
from ...embedding import Embedder
from ...votes._encode import listing
from .._progress import SILENT, Progress
from ..input import Items
from ._columns import Columns
from ._duplicates import duplicates_table, first_duplicates
from ._embedded import Part, embed_pictures, embed_texts, scale_vectors
from ._formats import PATH, PROSE
from ._gaps import fill_gaps
from ._groups import MIN_GROUPS, group_codes, joined_groups
from ._kinds import is_prose
from ._parser import TableParser, vector_columns
from ._tabular import encode_table, number_columns


@dataclass(frozen=True)
class Features:
    """The items as numbers."""

    X: np.ndarray | None  # (n_items, n_features), finite; None if no column is a feature
    usable: np.ndarray  # (n_items,): False where a picture cannot be read, so that the row must not be learnt
    groups: np.ndarray | None  # (n_items,): a number shared by the rows that are to be held out together
    duplicates: pd.DataFrame  # with positions in the column "item"
    steps: Pipeline | None = None  # from a raw table to such numbers, for model.joblib
    blocks: dict[str, slice] = field(default_factory=dict)  # where each column's vectors lie in X


def fit_features(
    items: Items,
    columns: Columns,
    *,
    encoder: Any = None,
    image_encoder: Any = None,
    device: Any = None,
    progress: Progress = SILENT,
) -> Features:
    """The encoders are a model's name or folder, "none", or None for the default."""
    n_items = len(items.ids)
    context = columns.context(items)
    labels = np.where(items.votes.answered, pd.factorize(items.given)[0], np.nan)
    names = columns.named("feature")
    if not names:
        no_duplicates = duplicates_table(np.arange(n_items), labels, context)
        return Features(None, np.ones(n_items, dtype=bool), None, no_duplicates)
    require("skrub", extra="cli", purpose="Learning from a table")
    progress.step(f"Making features for {n_items:,} rows from {listing(names, 12)}")

    pictures = columns.named("feature", "picture")
    vectors = columns.named("feature", "vector")
    texts = columns.named("feature", "text")
    plain = [name for name in names if columns.decisions[name].kind not in ("picture", "vector")]
    parser = TableParser().fit(items.cells[plain + vectors])
    prose = [name for name in texts if is_prose(items.cells[name].replace("", None).astype("string"))]
    parser.formats_ |= dict.fromkeys(prose, PROSE)
    parsed = parser.transform(items.cells)

    # Pictures come first, as the run stops if their model cannot be had.
    is_train = context.is_train
    embedded = embed_pictures(items, pictures, is_train, image_encoder, device, progress)
    embedded |= embed_texts(parsed, prose, is_train, encoder, device, progress)
    for name in vectors:
        length = parser.formats_[name]
        assert isinstance(length, int)
        embedded[name] = scale_vectors(parsed, vector_columns(name, length), is_train)
    tabular = [encode_table(parsed[plain], texts, is_train)] if plain else []
    parts = [*tabular, *embedded.values()]
    X = np.hstack([part.X for part in parts], dtype=np.float32)

    usable = np.ones(n_items, dtype=bool)
    if names == pictures:
        usable = (
            pd.DataFrame({name: items.pictures[name] for name in pictures})
            .notna()
            .any(axis=1)
            .to_numpy(copy=True)
        )
    usable[[row for part in parts for row in part.unreadable]] = False

    content = {name: embedded[name].X for name in [*pictures, *vectors]}
    table = parsed[plain].assign(**{name: _codes_of_rows(rows) for name, rows in content.items()})
    first = np.arange(n_items)
    rows = np.flatnonzero(usable)
    content = {name: block[rows] for name, block in content.items()}
    first[rows] = rows[first_duplicates(table.iloc[rows], X[rows], texts, content, labels[rows])]

    if items.number_style is not None:
        is_gap = parsed[number_columns(parsed[plain])].isna().to_numpy()
        X = fill_gaps(X, is_gap, items.given.astype(float))

    parser.formats_ |= dict.fromkeys(pictures, PATH)
    return Features(
        X=X,
        usable=usable,
        groups=_groups([group_codes(items.cells[name]) for name in columns.named("group")], first),
        duplicates=duplicates_table(first, labels, context),
        steps=Pipeline([("parse", parser), ("vectorize", make_union(*(part.steps for part in parts)))]),
        blocks=_blocks(embedded, end=X.shape[1]),
    )


def _codes_of_rows(vectors: np.ndarray) -> np.ndarray:
    """A number that equal vectors share, and NaN for the zeros that stand for a missing one."""
    codes = pd.factorize(np.array([row.tobytes() for row in vectors], dtype=object))[0]
    return np.where(vectors.any(axis=1), codes, np.nan)


def _groups(of_columns: list[np.ndarray], first_duplicate: np.ndarray) -> np.ndarray | None:
    """Duplicates are held out together too, unless that would leave too few groups to make folds of."""
    groups = joined_groups([*of_columns, first_duplicate])
    if groups.max() + 1 < MIN_GROUPS:
        return joined_groups(of_columns) if of_columns else None
    return groups if groups.max() + 1 < len(groups) else None


def _blocks(parts: dict[str, Part], end: int) -> dict[str, slice]:
    """Where the parts lie, which are the last columns of X."""
    start = end - sum(part.X.shape[1] for part in parts.values())
    blocks = {}
    for name, part in parts.items():
        blocks[name] = slice(start, start + part.X.shape[1])
        start = blocks[name].stop
    return blocks


def transform_features(steps: Pipeline, items: Items) -> tuple[np.ndarray, np.ndarray]:
    """The features of other items, and the mask of those whose pictures can be read."""
    parsed = steps["parse"].transform(items.cells.assign(**items.pictures))
    usable = np.ones(len(parsed), dtype=bool)
    blocks = []
    for _, part in steps["vectorize"].transformer_list:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Found unknown categories")
            if isinstance(part[1], Embedder) and part[1].kind == "image":
                files = part[0].transform(parsed)
                vectors = part[1].transform(files)
                is_named = files.notna().to_numpy().ravel()
                usable &= ~(is_named & np.isnan(vectors).any(axis=1))
                blocks.append(part[2:].transform(vectors))
            else:
                blocks.append(part.transform(parsed))
    return np.hstack(blocks, dtype=np.float32), usable
