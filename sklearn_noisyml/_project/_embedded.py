"""The columns of text and of pictures, as vectors from pretrained encoders."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from ..embedding import Embedder
from ..embedding._hub import DEFAULT_MODELS, find_model
from ._classifier import MIN_ROWS
from ._notes import Progress, note
from ._pictures import picture_path

_N_NAMED = 50  # unreadable pictures, for each reason


@dataclass(frozen=True)
class Part:
    """Some of the columns as numbers."""

    steps: Pipeline  # from the parsed table to such numbers
    X: np.ndarray
    unreadable: Sequence[int] = ()  # the rows whose picture is named but cannot be read


def is_off(model: str | None) -> bool:
    return model is not None and model.casefold() == "none"


def embed_texts(
    parsed: pd.DataFrame, columns: Sequence[str], model: str | None, progress: Progress
) -> list[Part]:
    """Nothing, with a note, if the model cannot be had."""
    if is_off(model) or not columns:
        return []
    try:
        embedder = _embedder("text", model, progress)
        found = []
        for name in columns:
            progress.step(f"Embedding the texts in {name!r} with {embedder.model_}")
            found.append(_scaled(name, embedder, embedder.transform(parsed[name])))
    except (OSError, ImportError) as error:
        note(
            f"{error} Text is judged by its words alone. "
            "To use a copy of a model, pass its folder to --encoder."
        )
        return []
    embedder.set_params(verbose=False)
    return found


def embed_pictures(
    table: pd.DataFrame, columns: Sequence[str], base: Path, model: str | None, progress: Progress
) -> list[Part]:
    """`table` holds the paths as they are written, and None where a row has no picture."""
    if not columns:
        return []
    try:
        embedder = _embedder("image", model, progress)
        found = []
        for name in columns:
            progress.step(f"Embedding {table[name].count():,} pictures with {embedder.model_}")
            found.append(_of_pictures(table[name], base, embedder))
    except OSError as error:
        raise ValueError(
            f"{error} Pictures cannot be judged without a model. Run again with a network, or copy a model "
            "to this machine and pass its folder to --image-encoder."
        ) from error
    embedder.set_params(verbose=False)
    return found


def _embedder(kind: str, model: str | None, progress: Progress) -> Embedder:
    name = DEFAULT_MODELS[kind] if model is None else model
    name = os.path.abspath(name) if os.path.isdir(name) else name  # model.joblib is opened from anywhere
    find_model(name, announce=progress.step, bars=progress.bars)
    return Embedder(kind, model=name, verbose=progress.bars).fit([])


def _of_pictures(cells: pd.Series, base: Path, embedder: Embedder) -> Part:
    X, reasons = embedder._embed([None if pd.isna(cell) else picture_path(cell, base) for cell in cells])
    faults = pd.DataFrame({"cell": cells.iloc[list(reasons)], "reason": list(reasons.values())}).dropna()
    # The decoder's own words, in brackets, differ from file to file.
    by_reason = faults.groupby(faults["reason"].map(lambda text: text.partition(" (")[0]), sort=False)["cell"]
    named = " ".join(f"{reason.capitalize()}: {_listed(paths.unique())}." for reason, paths in by_reason)
    if (n_read := len(cells) - len(reasons)) < MIN_ROWS and len(faults) > n_read:
        raise ValueError(f"Only {n_read} of the pictures can be read, and it takes {MIN_ROWS}. {named}")
    if named:
        note(
            f"The pictures that cannot be read ({len(faults):,}) are not learnt from, and keep their "
            f"labels. {named}"
        )
    scaled = _scaled(str(cells.name), embedder, X)
    return Part(scaled.steps, scaled.X, faults.index.tolist())


def _listed(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - _N_NAMED:,} more" if len(paths) > _N_NAMED else ""
    return ", ".join(paths[:_N_NAMED]) + more


def _scaled(name: str, embedder: Embedder, X: np.ndarray) -> Part:
    """Centre the vectors, and give them a total variance of 1, as the words have and as a number has."""
    import skrub

    scaler = StandardScaler().fit(X)
    scaler.scale_[:] = np.sqrt(scaler.var_.sum()) or 1
    imputer = SimpleImputer(strategy="constant", fill_value=0, keep_empty_features=True)
    X = imputer.fit_transform(scaler.transform(X))
    column = skrub.SelectCols([name]).fit(pd.DataFrame(columns=[name]))
    return Part(make_pipeline(column, embedder, scaler, imputer), X)
