"""Shares, means and differences from 100 gold items, beside ppi-python and the gold alone.

Every draw resamples a set's items, so the set is the population, and its own figure is the target.
"""

from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

from sklearn_noisyml import Votes
from sklearn_noisyml.metrics import audited_difference, audited_mean, audited_shares

from ._common import show
from ._real import catalogue, load_votes

N_GOLD, N_DRAWS, MOST_ITEMS = 100, 500, 3000
METHODS = ["ours", "ppi", "gold"]
RARE = 0.05


def real_sets(*, numbers):
    """The votes on the items that have a truth, one random vote on each, and the truth."""
    for name, row in catalogue().iterrows():
        if row["kind"] == "tags" or (row["scale"] == "interval") != numbers:
            continue
        votes, truth = load_votes(name)
        if (is_known := ~np.isnan(truth)).sum() < 3 * N_GOLD:
            continue
        frame = pd.DataFrame({"item": votes.codes.item, "answer": votes.codes.answer[:, 0]})
        frame = frame[is_known[frame["item"]]].sample(frac=1, random_state=0)
        label = frame.groupby("item")["answer"].first().to_numpy()
        yield name, frame, votes.classes[label] if numbers else label, truth[is_known]


def with_labels(label, truth):
    """The real labels, and the same with random errors put right until 95% of the items are."""
    wrong = np.random.default_rng(0).permutation(np.flatnonzero(label != truth))[: len(truth) // 20]
    return {"real": label, "95% right": np.where(np.isin(np.arange(len(truth)), wrong), label, truth)}


def draws(truth):
    """The rows of each resample, of which the first have gold."""
    rng = np.random.default_rng(0)
    for _ in range(N_DRAWS):
        rows = rng.integers(len(truth), size=min(len(truth), MOST_ITEMS))
        yield rows, np.where(np.arange(len(rows)) < N_GOLD, truth[rows], np.nan)


def ppi(truth, guess):
    """PPI++, which tunes the weight of the noisy labels."""
    from ppi_py import ppi_mean_ci

    truth, guess = truth[:N_GOLD].astype(float), guess.astype(float)
    weight = None if np.ptp(guess) else 0
    return np.ravel(ppi_mean_ci(truth, guess[:N_GOLD], guess[N_GOLD:], alpha=0.05, lam=weight))


@cache
def wilson(n_yes):
    return tuple(stats.binomtest(n_yes, N_GOLD).proportion_ci(method="wilson"))


def student(truth):
    return truth[:N_GOLD].mean() + np.array([-1, 1]) * stats.t.ppf(0.975, N_GOLD - 1) * stats.sem(
        truth[:N_GOLD]
    )


def summary(intervals, target):
    """Coverage, and the mean width over the gold's own, from an array of shape (n_draws, n_methods, 2)."""
    low, high = np.transpose(intervals)
    coverage, width = np.mean((low <= target) & (target <= high), axis=1), np.mean(high - low, axis=1)
    return {f"coverage, {m}": value for m, value in zip(METHODS, coverage, strict=True)} | {
        f"width, {m}": value / width[-1] for m, value in zip(METHODS[:-1], width, strict=False)
    }


def report(title, rows, by):
    table = pd.DataFrame(rows)
    show(f"{title}, by set", table.groupby(["labels", "set"], sort=False).mean(numeric_only=True))
    groups = table.drop(columns="set").groupby(by)
    show(f"{title}, on the mean", groups.mean().assign(cases=groups.size()))
    show(f"{title}, the lowest coverage", groups.min().filter(like="coverage"))


def shares():
    table = []
    for name, _, first, truth in real_sets(numbers=False):
        classes = np.unique(truth).astype(int)
        for kind, label in with_labels(first, truth).items():
            found = []
            for rows, gold in draws(truth):
                # The peers are told the classes, so ours is too. Otherwise an unseen one would get no row.
                given = Votes(label[rows], classes=np.union1d(label, classes))
                ours = audited_shares(given, gold).loc[classes, ["low", "high"]].to_numpy()
                is_true, is_given = truth[rows] == classes[:, None], label[rows] == classes[:, None]
                peers = [
                    (ppi(t, g), wilson(t[:N_GOLD].sum())) for t, g in zip(is_true, is_given, strict=True)
                ]
                found.append(np.concatenate([ours[:, None], peers], axis=1))
            for index, share in enumerate(np.mean(truth == classes[:, None], axis=1)):
                figures = summary(np.array(found)[:, index], share)
                table.append({"labels": kind, "set": name, "rare": share < RARE, **figures})
    report("Class shares", table, ["labels", "rare"])


def means():
    table = []
    for name, _, first, truth in real_sets(numbers=True):
        for kind, label in with_labels(first, truth).items():
            found = [
                (audited_mean(label[rows], gold)[1:], ppi(truth[rows], label[rows]), student(truth[rows]))
                for rows, gold in draws(truth)
            ]
            table.append({"labels": kind, "set": name, **summary(found, truth.mean())})
    report("Means", table, ["labels"])


def mcnemar(difference):
    """Whether the exact test on the gold alone finds a difference."""
    wins, losses = np.sum(difference[:N_GOLD] > 0), np.sum(difference[:N_GOLD] < 0)
    return 2 * stats.binom.cdf(min(wins, losses), wins + losses, 0.5) < 0.05


def compare(label, a, b, truth):
    true, guessed = ((a == y).astype(int) - (b == y) for y in (truth, label))
    found, is_significant = [], []
    for rows, gold in draws(truth):
        ours = audited_difference(label[rows], a[rows], b[rows], gold)
        found.append((ours[1:], ppi(true[rows], guessed[rows]), student(true[rows])))
        is_significant.append([ours.low > 0 or ours.high < 0, mcnemar(true[rows])])
    power = dict(zip(["found, ours", "found, McNemar"], np.mean(is_significant, axis=0), strict=True))
    return {"difference": true.mean(), **summary(found, true.mean()), **power}


def differences():
    """A is the majority of the votes other than the noisy label, and B is one of those votes."""
    table = []
    for name, frame, first, truth in real_sets(numbers=False):
        if frame.groupby("item").size().median() < 4:
            continue
        others = frame[frame.duplicated("item") | ~frame.duplicated("item", keep=False)].groupby("item")
        a, b = (
            others["answer"].agg(lambda said: said.mode()[0]).to_numpy(),
            others["answer"].last().to_numpy(),
        )
        for kind, label in with_labels(first, truth).items():
            table.append({"labels": kind, "set": name, **compare(label, a, b, truth)})
        # With each item twice, once with A and B exchanged, the two are equally good.
        tied = np.tile(first, 2), np.append(a, b), np.append(b, a), np.tile(truth, 2)
        table.append({"labels": "real, A and B tied", "set": name, **compare(*tied)})
    report("Differences in accuracy", table, ["labels"])
