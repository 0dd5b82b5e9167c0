"""The consensus of numbers beside the items' means and medians, on the real sets."""

import numpy as np
import pandas as pd

from sklearn_noisyml import Consensus
from sklearn_noisyml.aggregation._ratings import to_ratings

from ._common import show
from ._real import NUMBERS, draw_gold, load_votes

_N_GOLD, _N_DRAWS = 100, 3


def score_numbers(name: str) -> dict[str, float]:
    """The RMSE over that of the better of the mean and the median, and how often 95% intervals cover.

    With gold, the mean and the median pass through a line fitted on it, and the unchecked items are scored.
    """
    votes, truth = load_votes(name)
    ratings, is_known = to_ratings(votes), ~np.isnan(truth)
    peers = pd.Series(ratings.value).groupby(ratings.item).agg(["mean", "median"]).to_numpy().T
    error, coverage, *peer_errors = _score(Consensus().fit(votes), peers, truth, is_known)
    draws = []
    for seed in range(_N_DRAWS):
        gold = draw_gold(truth, _N_GOLD, seed)
        is_gold = ~np.isnan(gold)
        lines = np.array([np.polyval(np.polyfit(peer[is_gold], gold[is_gold], 1), peer) for peer in peers])
        draws.append(_score(Consensus().fit(votes, gold=gold), lines, truth, is_known & ~is_gold))
    gold_error, gold_coverage, *line_errors = np.mean(draws, axis=0)
    return {
        "error ratio": error / min(peer_errors),
        "error ratio with gold": float(gold_error / min(line_errors)),
        "coverage": coverage,
        "coverage with gold": float(gold_coverage),
    }


def numbers() -> None:
    show(
        f"Numbers: RMSE over that of the better of mean and median; with {_N_GOLD} gold, after a fitted line",
        pd.DataFrame([score_numbers(name) for name in NUMBERS], NUMBERS),
    )


def _score(model: Consensus, peers: np.ndarray, truth: np.ndarray, is_scored: np.ndarray) -> list[float]:
    """The model's RMSE, the coverage of its intervals, and each peer's RMSE."""
    distance = np.abs(np.vstack([model.labels_, peers]) - truth)[:, is_scored]
    error, *peer_errors = np.sqrt(np.mean(distance**2, axis=1)).tolist()
    return [error, float(np.mean(distance[0] < 1.96 * model.label_std_[is_scored])), *peer_errors]
