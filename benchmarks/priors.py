"""Try other values of the fitted priors on the real sets: ``python -m benchmarks.priors [PART ...]``.

Each prior is tried by itself over a wide range, while the others keep their values. The best value is also
chosen without each family of sets, and that family is then scored with it. No classifier is fitted again, and
the package is not changed: before you take over a value, run the tests, as they hold cases that the real sets
lack.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from joblib import Memory

from sklearn_noisyml import LabelDenoiser
from sklearn_noisyml._core import _priors

from ._cells import run_cells
from ._common import RESULTS, run_parts, show
from ._labels_real import gold_cells, held_out_proba, label_sets, ours_cell
from ._numbers import score_numbers
from ._real import NUMBERS, catalogue, load_labels, vote_sets
from ._real_votes import N_GOLD, is_large, score_votes, summarise

_HARM = 5  # a label that we spoil weighs as much as this many that we mend


@dataclass(frozen=True)
class Study:
    """Some priors, and how they are judged."""

    grids: dict[str, tuple[float, ...]]
    sets: Callable[[], list[str]]
    score: Callable[[str], dict[str, float]]  # of one set
    loss: Callable[[pd.DataFrame], pd.Series]  # from a row of scores for each set
    summarise: Callable[[pd.DataFrame], dict[str, float]]

    def scores(self, values_for: Callable[[str], dict[str, float]]) -> pd.DataFrame:
        """A row for each set, which is scored with the priors that `values_for` gives it."""
        rows = {}
        for name in self.sets():
            with mock.patch.multiple(_priors, **values_for(name)):
                rows[name] = self.score(name)
        return pd.DataFrame(rows).T

    def losses(self, prior: str) -> pd.DataFrame:
        """The mean loss by family and value, so that every family weighs the same."""
        values = sorted({*self.grids[prior], getattr(_priors, prior)})
        by_set = {value: self.loss(self.scores(lambda _, value=value: {prior: value})) for value in values}
        return pd.DataFrame(by_set).groupby(catalogue()["family"]).mean()


@cache
def choose(part: str) -> Callable[[str], dict[str, float]]:
    """Show each prior's losses. Returns the values that are best without a set's family."""
    study = STUDIES[part]
    losses = {prior: study.losses(prior) for prior in study.grids}
    print(f"\nPart {part}: the loss at each value, less that at the present one, times 1000")
    for prior, table in losses.items():
        change = 1000 * (table.mean() - table[getattr(_priors, prior)].mean())
        listed = "  ".join(f"{value:g}: {loss:+.1f}" for value, loss in change.items())
        print(f"{prior} = {getattr(_priors, prior):g}, best {change.idxmin():g}.  {listed}", flush=True)

    def left_out(name: str) -> dict[str, float]:
        family = catalogue().at[name, "family"]
        return {prior: table.drop(family, errors="ignore").mean().idxmin() for prior, table in losses.items()}

    return left_out


def _report(part: str) -> None:
    study = STUDIES[part]
    present = {prior: getattr(_priors, prior) for prior in study.grids}
    rows = {
        "present values": study.scores(lambda _: present),
        "families left out": study.scores(choose(part)),
    }
    table = {name: study.summarise(scores) for name, scores in rows.items()}
    show(f"Part {part}", pd.DataFrame(table).T)


def _score_denoiser(name: str) -> dict[str, float]:
    """What `LabelDenoiser` does to the share of wrong labels: to the given labels, and to the true ones."""
    X, noisy, truth, *_ = load_labels(name)
    saved_proba = Memory(RESULTS / "held_out", verbose=0).cache(held_out_proba)
    scores = {}
    for key, y in {"change": noisy, "change to clean labels": truth}.items():
        with warnings.catch_warnings(action="ignore"):  # some sets have rare classes, or weak scores
            labels = LabelDenoiser().fit(y, saved_proba(X, y)).labels_
        scores[key] = np.mean(labels != truth) - np.mean(y != truth)
    return scores


def _changes_and_harm(scores: pd.DataFrame) -> pd.Series:
    return scores.where(scores < 0, _HARM * scores).sum(axis=1)


def _log_loss_and_errors(scores: pd.DataFrame) -> pd.Series:
    """Errors beyond the majority's count as harm."""
    harm = np.maximum(-scores.get("gain", 0), 0)
    return scores["log loss"] + 1 - scores["accuracy"] + (_HARM - 1) * harm


_RATIOS = ["error ratio", "error ratio with gold"]
STUDIES = {
    "labels": Study(
        {
            "GUESS_RATE": (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4),
            "NOISE_SPREAD": (0.5, 1, 2, 3, 4, 6),
            "LEVEL_SPREAD": (0.1, 0.25, 0.5, 1, 2, 4),
            "LEVEL_FREEDOM": (2, 5, 15, 50, 1000),
            "CLASS_SPREAD": (0.05, 0.15, 0.3, 0.5, 1, 2),
            "RELIABLE_ITEMS": (100, 500, 2000, 10_000, 100_000),
        },
        label_sets,
        _score_denoiser,
        _changes_and_harm,
        lambda scores: scores.mean().to_dict() | {"worst change": scores["change"].max()},
    ),
    "votes": Study(
        {
            "TABLE_VOTES": (2, 5, 10, 20, 50, 100),
            "SEEN_ITEMS": (1, 3, 10, 30, 100),
            "START_WEIGHT": (0.02, 0.15, 0.4, 0.7, 0.9),
            "DISCOUNT": (0.5, 1, 2, 4, 8, 16),
            "COUNT_WEIGHT": (0.2, 0.4, 0.6, 0.8, 1, 1.5),
            "SKILL_POWER": (0, 1, 2, 3, 4, 6),
        },
        vote_sets,
        score_votes,
        _log_loss_and_errors,
        summarise,
    ),
    "gold": Study(
        {
            "GOLD_SPREAD": (0.1, 0.25, 0.5, 1, 2),
            "GOLD_TRUST_SPREAD": (0.2, 0.4, 0.8, 1.6, 3.2),
            "GOLD_VOTE_POWER": (0, 0.125, 0.25, 0.5, 1),
        },
        lambda: [name for name in vote_sets() if is_large(name)],
        partial(score_votes, n_gold=N_GOLD),
        _log_loss_and_errors,
        summarise,
    ),
    "numbers": Study(
        {"RATING_FREEDOM": (3, 6, 10, 20, 50), "RATING_GOLD_PENALTY": (2, 5, 15, 30, 100)},
        lambda: NUMBERS,
        score_numbers,
        lambda scores: scores[_RATIOS].sum(axis=1),
        lambda scores: scores[_RATIOS].max().add_prefix("worst ").to_dict(),
    ),
}


def labels() -> None:
    _report("labels")


def votes() -> None:
    _report("votes")


def gold() -> None:
    _report("gold")


def numbers() -> None:
    _report("numbers")


def _wrapper_cell(data: str, seed: int | None, priors: dict[str, float]) -> dict[str, Any]:
    with mock.patch.multiple(_priors, **priors):
        return ours_cell(data, seed)


def wrapper() -> None:
    """`DenoisedClassifierCV` on each set, with the priors that were chosen without the set's family."""
    cells = gold_cells(label_sets())
    for cell in cells:
        chosen = choose("labels")(cell["data"]) | choose("gold")(cell["data"])
        cell["priors"] = {prior: float(value) for prior, value in chosen.items()}
    results = run_cells("priors_wrapper", cells, _wrapper_cell)
    by_gold = results.groupby(results["seed"].notna().rename("has gold"))
    show("Families left out", by_gold[["left", "AP", "test, ours"]].mean())


def main() -> None:
    run_parts([labels, votes, gold, numbers, wrapper])


if __name__ == "__main__":
    main()
