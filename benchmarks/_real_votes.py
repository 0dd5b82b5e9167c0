"""Score any consensus on all the real sets of votes."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from sklearn_noisyml import Consensus, DawidSkene, MajorityVote, Votes

from . import _crowd_peers as peers
from ._cells import run_cells
from ._common import show
from ._real import CROWDS, catalogue, draw_gold, load_votes, vote_sets

N_GOLD, N_DRAWS, MANY_TRUTHS = 100, 3, 250
Method = Callable[[Votes, np.ndarray | None], np.ndarray]  # from votes and gold to probabilities


def fitted(model: type) -> Method:
    return lambda votes, gold: model().fit(votes, gold=gold).label_proba_


def vote_shares(votes: Votes, gold: None) -> np.ndarray:
    """With one vote more, spread evenly over the classes."""
    counts = np.full((len(votes), len(votes.classes)), 1 / len(votes.classes))
    np.add.at(counts, (votes.codes.item, votes.codes.answer[:, 0]), 1)
    return counts / counts.sum(axis=1, keepdims=True)


# Add a candidate here to score it beside the others.
METHODS: dict[str, Method] = {
    "vote shares": vote_shares,
    "crowd-kit Dawid-Skene": lambda votes, _: peers.crowd_kit("DawidSkene", votes),
    "Snorkel": lambda votes, _: peers.snorkel(votes),
    "DawidSkene": fitted(DawidSkene),
    "Consensus": fitted(Consensus),
}


def score_proba(proba: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """`truth` holds the classes' positions, and NaN for items that are not scored."""
    proba, code = proba[~np.isnan(truth)], truth[~np.isnan(truth)].astype(int)
    confidence, is_right = proba.max(axis=1), proba.round(10).argmax(axis=1) == code
    bins = np.array_split(np.argsort(confidence, kind="stable"), 10)
    return {
        "accuracy": is_right.mean(),
        "log loss": -np.log(np.maximum(proba[np.arange(len(code)), code], 1e-6)).mean(),
        "calibration error": np.mean([abs(confidence[rows].mean() - is_right[rows].mean()) for rows in bins]),
    }


def is_large(name: str) -> bool:
    return np.isfinite(load_votes(name)[1]).sum() >= MANY_TRUTHS


@cache
def majority_accuracy(name: str) -> float:
    """The best of `MajorityVote`, which takes the median of ordered classes, and of the commonest vote.

    A tie between the commonest votes goes to the first class, or is drawn at random.
    """
    votes, truth = load_votes(name)
    is_known = ~np.isnan(truth)
    code = truth[is_known].astype(int)
    median = pd.Index(votes.classes).get_indexer(MajorityVote().fit_predict(votes))[is_known]
    shares = vote_shares(votes, None)[is_known]
    is_top = shares == shares.max(axis=1, keepdims=True)
    at_random = is_top[np.arange(len(code)), code] / is_top.sum(axis=1)
    return max(np.mean(median == code), np.mean(shares.argmax(axis=1) == code), at_random.mean())


def score_votes(name: str, method: str = "Consensus", n_gold: int = 0) -> dict[str, float]:
    """With gold, the mean over some draws of the scores on the unchecked items."""
    votes, truth = load_votes(name)
    if not n_gold:
        scores = score_proba(METHODS[method](votes, None), truth)
        return scores | {"gain": scores["accuracy"] - majority_accuracy(name)}
    draws = []
    for seed in range(N_DRAWS):
        gold = draw_gold(truth, n_gold, seed)
        labels = [None if np.isnan(code) else votes.classes[int(code)] for code in gold]
        draws.append(score_proba(METHODS[method](votes, labels), np.where(np.isnan(gold), truth, np.nan)))
    return pd.DataFrame(draws).mean().to_dict()


def summarise(scores: pd.DataFrame) -> dict[str, float]:
    """From a row for each set. The six quizzes count as one set, and worst cases are among the large sets."""
    means = scores.groupby(lambda name: "quiz" if name.startswith("quiz") else name).mean().mean()
    large = scores[[is_large(name) for name in scores.index]]
    figures = {"accuracy": means["accuracy"], "log loss": means["log loss"]}
    if "gain" in scores and scores["gain"].notna().any():
        nine = scores["accuracy"].reindex(CROWDS).mean()
        return figures | {"worst gain": large["gain"].min(), "nine crowds": nine}
    return figures | {"worst calibration error": large["calibration error"].max()}


def votes() -> None:
    rules = catalogue().query("kind == 'rules'").index
    cells = [
        {"name": name, "method": method, "n_gold": n_gold}
        for method in METHODS
        for n_gold in ((0, 20, N_GOLD) if method in ("DawidSkene", "Consensus") else (0,))
        for name in (rules if method == "Snorkel" else vote_sets())
        if not n_gold or is_large(name)
    ]
    results = run_cells("real_votes", cells, score_votes)
    alone = results.query("n_gold == 0").pivot_table("accuracy", "name", "method", sort=False)
    show("Accuracy without gold", alone.assign(majority=alone.index.map(majority_accuracy)))
    show(
        "Log loss on the rules",
        results.query("n_gold == 0 and name in @rules").pivot_table("log loss", "name", "method"),
    )
    groups = results.query("method != 'Snorkel'").set_index("name").groupby(["n_gold", "method"], sort=False)
    show(
        "All sets",
        pd.DataFrame({key: summarise(part.drop(columns="method")) for key, part in groups}).T.sort_index(),
    )


def slow_peers() -> None:
    """crowd-kit's other models, on the nine classic crowds."""
    scores = {
        (peer, name): score_proba(peers.crowd_kit(peer, load_votes(name)[0]), load_votes(name)[1])
        for peer in ("GLAD", "MACE")
        for name in CROWDS
    }
    show("The nine crowds", pd.DataFrame(scores).T.groupby(level=0).mean())
