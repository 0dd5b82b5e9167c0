"""Refit the package's priors across the real sets: ``python -m benchmarks.priors [PART ...]``.

Each part scores every combination of a few values on every set, and writes the best into the package.
It also chooses once without each family of sets, and reports the scores of the families that were left out.
The grids end where the simulations among the tests begin to fail. Run those after a refit.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from sklearn_noisyml._core import _priors

from ._common import run_parts, show
from ._labels_real import N_DRAWS
from ._numbers import score_numbers
from ._real import NUMBERS, catalogue, vote_sets
from ._real_labels import label_sets, labels_cell, score_denoiser
from ._real_votes import N_GOLD, is_large, score_votes, summarise

Score = Callable[[str], dict[str, float]]
Choice = dict[str, dict[str, float]]  # by family, the values of some priors
_HARM = 5  # a label that we spoil weighs as much as this many that we mend


def _score_grid(
    score: Score, name: str, grid: dict[str, tuple], others: dict[str, float]
) -> list[dict[str, Any]]:
    rows = []
    for values in product(*grid.values()):
        with mock.patch.multiple(_priors, **others | dict(zip(grid, values, strict=True))):
            rows.append({"set": name, "values": values, **score(name)})
    return rows


def _refit(
    grid: dict[str, tuple], sets: list[str], score: Score, loss: Callable, summary: Callable
) -> Choice:
    """Every family weighs the same in the choice. Returns the choice that was made without each family."""
    # A worker may have imported the priors before an earlier part changed them.
    current = {name: value for name, value in vars(_priors).items() if name.isupper()}
    parts = Parallel(n_jobs=-1)(delayed(_score_grid)(score, name, grid, current) for name in sets)
    scores = pd.DataFrame([row for part in parts for row in part]).set_index("set")
    family = catalogue()["family"][scores.index]
    losses = scores.assign(loss=loss(scores), family=family).pivot_table("loss", "family", "values")
    best, without = losses.mean().idxmin(), {name: losses.drop(name).mean().idxmin() for name in losses.index}
    rows = {
        "chosen on all sets": scores[scores["values"].map(best.__eq__)],
        "families left out": scores[scores["values"] == family.map(without)],
    }
    table = pd.DataFrame({name: summary(part.drop(columns="values")) for name, part in rows.items()}).T
    show(", ".join(f"{name} = {value}" for name, value in zip(grid, best, strict=True)), table)
    _write(dict(zip(grid, best, strict=True)))
    return {
        name: dict(zip(grid, without.get(name, best), strict=True)) for name in set(catalogue()["family"])
    }


def _write(values: dict[str, float]) -> None:
    path = Path(_priors.__file__)
    text = path.read_text(encoding="utf-8")
    for name, value in values.items():
        setattr(_priors, name, value)
        text = re.sub(rf"^{name} = \S+", f"{name} = {value}", text, flags=re.MULTILINE)
    path.write_text(text, encoding="utf-8")


def _log_loss_and_errors(scores: pd.DataFrame) -> pd.Series:
    """Errors beyond the majority's count as harm."""
    harm = np.maximum(-scores.get("gain", 0), 0)
    return scores["log loss"] + 1 - scores["accuracy"] + (_HARM - 1) * harm


def votes() -> None:
    grid = {
        "TABLE_VOTES": (5, 7, 10),
        "DISCOUNT": (1.0, 1.5, 2.0),
        "COUNT_WEIGHT": (0.4, 0.5, 0.6),
        "SKILL_POWER": (1, 2, 3),
    }
    _refit(grid, vote_sets(), score_votes, _log_loss_and_errors, summarise)


@cache
def gold() -> Choice:
    grid = {
        "GOLD_SPREAD": (0.3, 0.4, 0.5),
        "GOLD_TRUST_SPREAD": (0.5, 0.65, 0.8),
        "GOLD_VOTE_POWER": (0.25, 0.5),
    }
    sets = [name for name in vote_sets() if is_large(name)]
    return _refit(grid, sets, partial(score_votes, n_gold=N_GOLD), _log_loss_and_errors, summarise)


@cache
def labels() -> Choice:
    def loss(scores: pd.DataFrame) -> pd.Series:
        changes = scores[["change", "change to clean labels"]]
        return changes.where(changes < 0, _HARM * changes).sum(axis=1)

    def summary(scores: pd.DataFrame) -> dict[str, float]:
        return scores.mean().to_dict() | {"worst change": scores["change"].max()}

    grid = {"GUESS_RATE": (0.15, 0.175, 0.2), "NOISE_SPREAD": (2.0, 2.5, 3.0)}
    return _refit(grid, label_sets(), score_denoiser, loss, summary)


def _score_with(values: dict[str, float], name: str, seed: int | None) -> dict[str, Any]:
    with mock.patch.multiple(_priors, **values):
        return {"set": name, "has gold": seed is not None, **labels_cell(name, seed)}


def wrapper() -> None:
    """`DenoisedClassifierCV` on each set, with the priors that were chosen without the set's family."""
    family = catalogue()["family"]
    rows = Parallel(n_jobs=-1)(
        delayed(_score_with)(values, name, seed)
        for name, values in [(name, labels()[family[name]] | gold()[family[name]]) for name in label_sets()]
        for seed in (None, *range(N_DRAWS))
    )
    show("Families left out", pd.DataFrame(rows).drop(columns="set").groupby("has gold").mean().T)


def numbers() -> None:
    ratios = ["error ratio", "error ratio with gold"]
    grid = {"RATING_FREEDOM": (6, 8, 10), "RATING_GOLD_PENALTY": (15, 20, 30)}
    _refit(
        grid,
        NUMBERS,
        score_numbers,
        lambda scores: scores[ratios].sum(axis=1),
        lambda scores: scores[ratios].max().add_prefix("worst "),
    )


def main() -> None:
    run_parts([labels, votes, gold, numbers, wrapper])


if __name__ == "__main__":
    main()
