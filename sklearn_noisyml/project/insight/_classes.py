"""Which classes may be one, and how common each class really is."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ..proof import Count, Labelling, count_errors

if TYPE_CHECKING:
    from .._state import State
    from ..proof import Review

_PAIR_COLUMNS = ["first", "second", "n_items", "told_apart", "told_from_others"]
_LEAST_ITEMS = 5  # of each class of a pair
_MOST_ITEMS = 20_000
_N_RIVALS = 3  # the classes that get most of a class's probability, which alone are compared with it
_PLAIN = 0.85  # the AUC from which the features plainly know a pair of classes from the others


def similar_classes(state: "State") -> pd.DataFrame:
    """The pairs of classes that the features tell from all others, but hardly from each other.

    `told_apart` and `told_from_others` are areas under the ROC curve of held-out probabilities, so that one
    half is chance. A pair is listed if the first is less than half as far above chance as the second.
    """
    run = state.run
    proba = run.learner.held_out_proba if run.kind == "classes" else None
    if proba is None:
        return pd.DataFrame(columns=_PAIR_COLUMNS)
    classes = run.items.votes.classes
    given = pd.Index(classes).get_indexer(run.given)
    rows = np.flatnonzero(run.usable & (given >= 0))
    rows = np.random.default_rng(0).permutation(rows)[:_MOST_ITEMS]
    table = alike_pairs(given[rows], proba[rows])
    return table.assign(first=classes[table["first"].tolist()], second=classes[table["second"].tolist()])


def alike_pairs(given: np.ndarray, proba: np.ndarray) -> pd.DataFrame:
    """`given` holds columns of `proba`."""
    common = np.flatnonzero(np.bincount(given) >= _LEAST_ITEMS)
    pairs = set()
    for one in common:
        others = common[common != one]
        rivals = others[np.argsort(-proba[given == one][:, others].mean(axis=0))[:_N_RIVALS]]
        pairs |= {(min(one, rival), max(one, rival)) for rival in rivals}
    rows = []
    for first, second in sorted(pairs):
        is_either = (given == first) | (given == second)
        if np.count_nonzero(~is_either) < _LEAST_ITEMS:
            continue
        of_either = proba[:, first] + proba[:, second]
        apart = _auc(given[is_either] == first, (proba[:, first] / (of_either + 1e-12))[is_either])
        from_others = _auc(is_either, of_either)
        if from_others >= _PLAIN and apart - 0.5 < (from_others - 0.5) / 2:
            rows.append([first, second, int(is_either.sum()), apart, from_others])
    return pd.DataFrame(rows, columns=_PAIR_COLUMNS).sort_values("told_apart", ignore_index=True)


def _auc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    """By Mann and Whitney's formula, as hundreds of calls of roc_auc_score would take seconds."""
    n_positive = is_positive.sum()
    n_negative = len(scores) - n_positive
    return float((rankdata(scores)[is_positive].mean() - (n_positive + 1) / 2) / n_negative)


def class_shares(state: "State", n_classes: int) -> pd.DataFrame:
    """The given and the true share of the commonest classes or tags, with a 95% interval.

    The true number is the given one, less the items that have the class wrongly, plus those that lack it.
    """
    review = state.review
    findings = state.findings
    is_kept = ~review.checks.is_dropped
    rows = []
    for column in np.argsort(-findings.proba[is_kept].sum(axis=0), kind="stable")[:n_classes]:
        name = findings.classes[column]
        belief = findings.proba[:, column]
        is_given = _has(review.given, name) & is_kept
        is_answer = _has(review.checks.label, name)
        is_unknown = review.checks.is_unknown
        too_many = _count_wrong(review, is_answer, is_given, True, 1 - belief)
        too_few = _count_wrong(review, is_answer, is_kept & ~is_given, False, belief)
        estimate = is_answer.sum() + (is_given & is_unknown).sum() - too_many.estimate + too_few.estimate
        # The two counts rest on different items, so their errors add as independent ones do.
        below = np.hypot(too_many.high - too_many.estimate, too_few.estimate - too_few.low)
        above = np.hypot(too_many.estimate - too_many.low, too_few.high - too_few.estimate)
        counts = np.array([is_given.sum(), estimate, estimate - below, estimate + above])
        rows.append([name, *(counts / max(is_kept.sum(), 1)).clip(0, 1)])
    return pd.DataFrame(rows, columns=["name", "given", "estimate", "low", "high"])


def _count_wrong(
    review: "Review", is_answer: np.ndarray, is_counted: np.ndarray, claim: bool, risk: np.ndarray
) -> Count:
    """On how many of the counted, unchecked items the claim that they have a class, or lack it, is wrong."""
    claims = np.full(len(is_counted), None)
    claims[is_counted] = claim
    labelling = Labelling(claims, risk)
    count = count_errors(labelling, replace(review.checks, label=is_answer), review.samples)
    if np.isnan(count.high):  # no random check has met such an item, so all of them may be wrong
        return replace(count, high=float((is_counted & review.checks.is_unknown).sum()))
    return count


def _has(labels: np.ndarray, name: Any) -> np.ndarray:
    codes, distinct = pd.factorize(labels)
    has = [name in label if isinstance(label, frozenset) else name == label for label in distinct]
    return np.array([*has, False])[codes]  # a missing label has the code -1
