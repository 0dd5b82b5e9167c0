"""Texts and pictures as the vectors of pretrained encoders, and columns that hold vectors already."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from ..._messages import Argument, InputError, note
from ...embedding import Embedder
from ...embedding._hub import DEFAULT_MODELS, find_model
from .._progress import Progress
from ..input import MIN_ROWS, Items

_N_NAMED = 50  # unreadable pictures, for each reason


@dataclass(frozen=True)
class Part:
    """Some of the columns as numbers."""

    steps: Pipeline  # from the parsed table to such numbers
    X: np.ndarray
    unreadable: Sequence[int] = ()  # the rows whose picture is named but cannot be read


def is_off(model: Any) -> bool:
    return isinstance(model, str) and model.casefold() == "none"


def embed_texts(
    parsed: pd.DataFrame, names: list[str], is_train: np.ndarray, model: Any, device: Any, progress: Progress
) -> dict[str, Part]:
    """Nothing, with a note, if the model cannot be had."""
    if is_off(model) or not names:
        return {}
    parts = {}
    try:
        embedder = _embedder("text", model, device, progress)
        for name in names:
            progress.step(f"Embedding the texts in {name!r} with {embedder.model_}")
            parts[name] = _scaled([name], embedder, embedder.transform(parsed[name]), is_train)
    except (OSError, ImportError) as error:
        note(
            f"{error} Text is judged by its words alone. To use a copy of a model, pass its folder to ",
            Argument("encoder"),
            ".",
        )
        return {}
    _make_portable(embedder)
    return parts


def embed_pictures(
    items: Items, names: list[str], is_train: np.ndarray, model: Any, device: Any, progress: Progress
) -> dict[str, Part]:
    if not names:
        return {}
    parts = {}
    try:
        embedder = _embedder("image", model, device, progress)
        for name in names:
            files = items.pictures[name]
            progress.step(f"Embedding {sum(map(bool, files)):,} pictures with {embedder.model_}")
            vectors, reasons = embedder._embed(list(files))
            faults = {row: reason for row, reason in reasons.items() if files[row] is not None}
            _report_unreadable(items.cells[name], faults, n_read=len(files) - len(reasons))
            scaled = _scaled([name], embedder, vectors, is_train)
            parts[name] = Part(scaled.steps, scaled.X, list(faults))
    except OSError as error:
        raise InputError(
            f"{error} Pictures cannot be judged without a model. Run again with a network, or copy a model "
            "to this machine and pass its folder to ",
            Argument("image_encoder"),
            ".",
        ) from error
    _make_portable(embedder)
    return parts


def scale_vectors(parsed: pd.DataFrame, columns: list[str], is_train: np.ndarray) -> Part:
    """`columns` hold the numbers of one vector. Unlike an encoder's, they may have different units."""
    standardise = StandardScaler().fit(parsed.loc[is_train, columns])
    return _scaled(columns, standardise, standardise.transform(parsed[columns]), is_train)


def _embedder(kind: str, model: Any, device: Any, progress: Progress) -> Embedder:
    name = DEFAULT_MODELS[kind] if model is None else os.fspath(model)
    if os.path.isdir(name):  # model.joblib is opened from anywhere
        name = os.path.abspath(name)
    find_model(name, announce=progress.step, bars=progress.bars)
    return Embedder(kind, model=name, device=device, verbose=progress.bars).fit([])


def _make_portable(embedder: Embedder) -> None:
    """The stored model is silent, and does not insist on a GPU that another machine may lack."""
    embedder.set_params(verbose=False, device="cpu" if embedder.device == "cpu" else None)


def _report_unreadable(cells: pd.Series, reasons: dict[int, str], n_read: int) -> None:
    if not reasons:
        return
    # The decoder's own words, in brackets, differ from file to file.
    causes = [reason.partition(" (")[0] for reason in reasons.values()]
    by_cause = cells.iloc[list(reasons)].astype(str).groupby(np.array(causes), sort=False)
    named = " ".join(f"{cause.capitalize()}: {_listed(paths.unique())}." for cause, paths in by_cause)
    if n_read < min(MIN_ROWS, len(reasons)):
        raise InputError(f"Only {n_read} of the pictures can be read, and it takes {MIN_ROWS}. {named}")
    note(
        f"The pictures that cannot be read ({len(reasons):,}) are not learnt from, and keep their labels. "
        f"{named}"
    )


def _listed(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - _N_NAMED:,} more" if len(paths) > _N_NAMED else ""
    return ", ".join(paths[:_N_NAMED]) + more


def _scaled(columns: list[str], encoder: Any, vectors: np.ndarray, is_train: np.ndarray) -> Part:
    """Centre the vectors, and give them a total variance of 1, as the words have and as a number has."""
    import skrub

    scaler = StandardScaler().fit(vectors[is_train])
    scaler.scale_[:] = np.sqrt(np.nansum(scaler.var_)) or 1
    imputer = SimpleImputer(strategy="constant", fill_value=0, keep_empty_features=True)
    X = imputer.fit_transform(scaler.transform(vectors))
    select = skrub.SelectCols(columns).fit(pd.DataFrame(columns=columns))
    return Part(make_pipeline(select, encoder, scaler, imputer), X)
