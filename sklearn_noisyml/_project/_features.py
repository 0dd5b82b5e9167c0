"""From a table's columns to numbers."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder

from .._optional import require
from ..datasets._tables import listed
from ..votes import Votes
from ..votes._encode import listing
from ._classifier import MIN_ROWS
from ._duplicates import find_duplicates
from ._embedded import Part, embed_pictures, embed_texts, is_off
from ._items import Items
from ._leaks import leaking_columns
from ._notes import Progress, note
from ._parser import PATH, PROSE, TableParser, read_paths
from ._pictures import names_pictures

_N_FIT_ROWS = 10_000  # enough to learn the vocabulary and the scales
_N_BLOCK_ROWS = 10_000
_N_TEXT_COMPONENTS = 300  # shared among the columns of free text
_LONG_TEXT = 300  # characters, from which whole words do as well as their pieces, and far faster
_SHORT = 15  # characters, up to which a cell may well be a code
_N_CATEGORIES = 40  # from which skrub no longer takes a column's values for categories
_N_CELLS = 500  # by which a column is judged
_WORD = re.compile(r"\W*[A-Za-z][A-Za-z'-]{0,24}\W*")  # unlike a code, an address or a strand of DNA


@dataclass(frozen=True)
class Encoders:
    """What --encoder and --image-encoder say: a model's name, a folder, "none", or None for the default."""

    text: str | None = None
    image: str | None = None


@dataclass(frozen=True)
class Features:
    """The items as numbers."""

    steps: Pipeline  # from a raw table to such numbers, for model.joblib
    X: np.ndarray  # (n_items, n_features), finite
    usable: np.ndarray  # (n_items,): False where a picture cannot be read, so that the row must not be learnt
    groups: np.ndarray | None  # (n_items,): a number shared by the rows that are to be held out together
    duplicates: pd.DataFrame  # as `duplicate_report` gives it, with positions in the column "item"


def check_libraries() -> None:
    require("skrub", extra="cli", purpose="Learning from a table")


def choose_columns(
    items: Items, votes: Votes, ignore: Sequence[str], keep: Sequence[str], encoders: Encoders
) -> list[str]:
    """The columns to learn from. `ignore` and `keep` are in the table's own spelling."""
    table = items.columns.drop(columns=list(ignore), errors="ignore")
    pictures = [name for name in items.pictures if name in table and not is_off(encoders.image)]
    # A path is never read as text, as it often holds the label, or the batch that the label came with.
    paths = [name for name in table if name in items.pictures or names_pictures(table[name])]
    lost = [name for name in paths if name not in items.pictures and name not in keep]
    table = table.drop(columns=[name for name in paths if name in pictures or name not in keep])
    parsed = TableParser().fit_transform(table)
    varied = [name for name, column in parsed.items() if _describes_items(column) or name in keep]
    leaks = [name for name in leaking_columns(parsed[varied], votes) if name not in keep] if varied else []
    reasons = [_not_found(items.columns[name], items.base) for name in lost]
    if leaks:
        reasons.append(
            f"Left out {listed(leaks)}, which would give the label away. To use a column anyway, pass --keep."
        )
    if chosen := [name for name in items.columns if name in pictures or name in set(varied) - set(leaks)]:
        for reason in reasons:
            note(reason)
        return chosen
    if items.pictures and is_off(encoders.image):
        reasons.append("Pictures are learnt from only through a model, so leave out --image-encoder none.")
    elif not items.pictures and names_pictures(ids := pd.Series(items.ids, dtype=object)):
        reasons.append(_not_found(ids, items.base))
    way_out = " ".join(reasons) or "Add columns that describe the items, such as their text."
    raise ValueError(f"No column is left to learn from. {way_out}")


def _not_found(paths: pd.Series, base: Path) -> str:
    example = next(filter(None, paths))
    return (
        f"Left out the paths such as {example!r}, as their pictures are not there. They must start from the "
        f"table's folder, {base.absolute()}."
    )


def _describes_items(column: pd.Series) -> bool:
    """Whether it is neither constant nor the rows' numbers, as pandas writes them."""
    counts_rows = column.dtype == float and column.iloc[0] in (0, 1) and (np.diff(column) == 1).all()
    return column.nunique(dropna=False) > 1 and not counts_rows


def fit_features(
    items: Items, columns: Sequence[str], votes: Votes, encoders: Encoders, progress: Progress
) -> Features:
    """Turn these columns into numbers, which never depend on a label. The votes serve to compare duplicates.

    They may be classes, tags or, on an interval scale, numbers, and some items may have none.
    """
    progress.step(f"Making features for {len(votes):,} rows from {listing(columns, 12)}")
    pictures = [name for name in columns if name in items.pictures and not is_off(encoders.image)]
    table = items.columns[[name for name in columns if name not in pictures]]
    parser = TableParser().fit(table)
    parsed = parser.transform(table)
    prose = [name for name, column in parsed.items() if _is_prose(column)]
    texts = [name for name, column in parsed.items() if name in prose or _is_long(column)]
    if prose:
        parser.formats_ |= dict.fromkeys(prose, PROSE)
        parsed = parser.transform(table)
    parser.formats_ |= dict.fromkeys(pictures, PATH)
    paths = pd.DataFrame(
        {name: read_paths(items.columns[name]) for name in pictures}, index=range(len(votes))
    )

    # Pictures come first, as the run stops if their model cannot be had.
    of_pictures = embed_pictures(paths, pictures, items.base, encoders.image, progress)
    of_prose = embed_texts(parsed, prose, encoders.text, progress)
    parts = [*([_vectorized(parsed, texts)] if table.shape[1] else []), *of_prose, *of_pictures]
    X = np.hstack([part.X for part in parts], dtype=np.float32)

    usable = paths.notna().any(axis=1).to_numpy() | (table.shape[1] > 0)
    usable[[row for part in parts for row in part.unreadable]] = False
    vectors = {name: part.X for name, part in zip(pictures, of_pictures, strict=True)}
    groups, duplicates = find_duplicates(paths.join(parsed), X, texts, vectors, usable, votes)
    return Features(
        steps=Pipeline([("parse", parser), ("vectorize", make_union(*(part.steps for part in parts)))]),
        X=X,
        usable=usable,
        groups=groups,
        duplicates=duplicates,
    )


def _vectorized(parsed: pd.DataFrame, texts: list[str]) -> Part:
    sample = parsed.iloc[np.sort(np.random.default_rng(0).permutation(len(parsed))[:_N_FIT_ROWS])]
    with warnings.catch_warnings(action="ignore"):  # of unseen categories and small vocabularies
        vectorizer = _vectorizer(sample, texts).fit(sample)
        blocks = [
            np.asarray(vectorizer.transform(parsed.iloc[start : start + _N_BLOCK_ROWS]), dtype=np.float32)
            for start in range(0, len(parsed), _N_BLOCK_ROWS)
        ]
    return Part(vectorizer, np.concatenate(blocks))


def _vectorizer(table: pd.DataFrame, texts: list[str]) -> Pipeline:
    import skrub

    numbers = [name for name, column in table.items() if column.dtype == float]
    encoders = []
    for name in texts:
        # With as many components as rows, skrub would skip the SVD and keep the first of the vocabulary.
        n_components = min(max(_N_TEXT_COMPONENTS // len(texts), 30), table[name].nunique() // 3)
        encoder = skrub.StringEncoder(n_components, random_state=0)
        has_words = table[name].str.count(r"\S\S ").mean() > _LONG_TEXT / 20  # unlike Chinese or DNA
        if has_words and table[name].str.len().mean() > _LONG_TEXT:
            encoder.set_params(analyzer="word", ngram_range=(1, 1))
        encoders.append((encoder, [name]))
    of_others = skrub.TableVectorizer(
        numeric=skrub.SquashingScaler(),
        datetime=make_pipeline(skrub.DatetimeEncoder(add_weekday=True), skrub.SquashingScaler()),
        low_cardinality=OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32),
        high_cardinality=skrub.StringEncoder(random_state=0),
        specific_transformers=encoders,
    )
    # TableVectorizer would take the numbers one column at a time, which is slow in a wide table.
    of_numbers = make_pipeline(
        skrub.SquashingScaler(), SimpleImputer(add_indicator=True, keep_empty_features=True)
    )
    both = make_column_transformer((of_numbers, numbers), (of_others, list(table.columns.drop(numbers))))
    return make_pipeline(both, SimpleImputer(keep_empty_features=True))


def _is_long(column: pd.Series) -> bool:
    """Whether the cells are many different long strings, unlike categories and short codes."""
    return column.dtype == "string" and column.nunique() >= _N_CATEGORIES and column.str.len().mean() > _SHORT


def _is_prose(column: pd.Series) -> bool:
    """Whether the cells are words in some language, and too varied to be categories. They may be short."""
    if column.dtype != "string":
        return False
    cells = column.dropna().unique()
    is_varied = len(cells) >= max(MIN_ROWS, min(_N_CATEGORIES, column.count() / 2), column.count() / 10)
    if not (is_varied or _is_long(column)):
        return False
    pieces = [piece for cell in cells[:: len(cells) // _N_CELLS + 1] for piece in cell[:_LONG_TEXT].split()]
    return sum(not piece.isascii() or bool(_WORD.fullmatch(piece)) for piece in pieces) >= len(pieces) / 3
