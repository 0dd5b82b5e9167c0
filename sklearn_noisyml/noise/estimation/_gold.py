"""Learn from the checked labels how the errors depend on the item, and so correct the other labels.

The model is conditional. With the prior p and the noise T that were estimated without gold,

    logit P(true = c | item, given = g) = log p_c + log T[c, g] + coef @ evidence_c + offset[c] + pair[g, c]

All three added terms have normal priors around 0, so little gold changes little. It says nothing of how the
gold rows were picked, and stays valid if they were picked by their scores and given labels. Counting the
confusions among such rows would not. For tags, c runs over the tags and a sigmoid replaces the softmax.

The evidence is the given label, the judges' scores, and the held-out scores of kernel regressions on the gold
alone. The rates are then counted from the revised posterior.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, minimize
from scipy.special import expit, log_expit, log_softmax, softmax

from ..._targets import ONLY_CORRECTIONS, Labels, holds_only_corrections, is_absent, warn_of_picked_gold
from ._estimate import Estimate, Noise, from_transitions
from ._transitions import Transitions, count_transitions

# The priors' standard deviations, in logits. Halving or doubling them moves the real sets' means by 0.003.
_TRUST = 2.0  # in the given label, of which the estimate without gold knows least
_RESCALE = 0.3  # of what that estimate has weighed already, and of the offsets and pairs
_OPINION = 1.5  # of a model that learnt from the gold alone
# What the estimate without gold rules out is only made unlikely, or no gold could bring it back.
_LEAST_NOISE, _LEAST_PRIOR = 0.02, 1e-3


def learn_from_gold(
    estimate: Estimate,
    scores: np.ndarray,
    opinions: Sequence[np.ndarray],
    labels: Labels,
    weight: np.ndarray,
    noise: Noise,
) -> Estimate:
    """Revise `estimate`. `opinions` are scores of models of the gold alone, held out on the gold rows."""
    given, gold = labels.given.answers, labels.gold_matrix
    posterior = estimate.posterior
    if _can_teach(labels, posterior, weight):
        is_exclusive = isinstance(estimate.model, Transitions)
        base, evidence = (_of_classes if is_exclusive else _of_tags)(estimate, scores, given)
        evidence += [_standardized(part, is_exclusive) for part in (*scores, *opinions)]
        spread = np.repeat([_TRUST, _RESCALE, _OPINION], [1, 2 + len(scores), len(opinions)])
        logits = _fit(base, evidence, spread, len(opinions), given, gold, weight, is_exclusive)
        posterior = softmax(logits, axis=1) if is_exclusive else expit(logits)
        if isinstance(noise, str) and noise == "missing":
            posterior[given == 1] = 1
    posterior = np.where(np.isnan(gold), posterior, gold)
    if not isinstance(noise, str):  # known rates stay as they were given
        return replace(estimate, posterior=posterior)
    if isinstance(estimate.model, Transitions):
        matrix = count_transitions(posterior, given[:, 0], weight, noise)
        return from_transitions(replace(estimate.model, matrix=matrix), posterior, weight)
    fp, fn = _count_flips(posterior, given, weight, noise)
    return replace(estimate, fp=fp, fn=fn, posterior=posterior)


def _can_teach(labels: Labels, posterior: np.ndarray, weight: np.ndarray) -> bool:
    """Whether the gold holds no sign of having been picked by its own value, which would mislead the fit."""
    given, rows = labels.given.answers, (labels.gold >= 0).any(axis=1) & (weight > 0)
    gold, given, posterior = labels.gold[rows], given[rows], posterior[rows]
    is_tags, is_checked = labels.given.kind == "multilabel", (gold >= 0) & (given >= 0)
    proba = np.hstack([1 - posterior, posterior]) if labels.given.kind == "binary" else posterior
    right = np.abs(1 - given - proba) if is_tags else np.take_along_axis(proba, given, axis=1)
    n_confirmed, n_corrected = (np.sum(is_checked & ((gold == given) == same)) for same in (True, False))
    warn = partial(warn_of_picked_gold, stacklevel=6)

    if holds_only_corrections(n_confirmed, right[is_checked].sum(), is_binary=labels.given.kind == "binary"):
        warn(ONLY_CORRECTIONS)
        return False
    if not is_tags and _lacks_classes(np.bincount(gold[:, 0], minlength=proba.shape[1]), proba.sum(axis=0)):
        warn("The gold lacks a class that many of its rows seem to have, so it corrects no other rows.")
        return False
    # This is also how it looks if hard items were taken for noise, which is what gold is there to put right.
    if is_absent(n_corrected, (1 - right)[is_checked].sum()):
        warn("The gold confirms every label, doubtful ones too, so the other labels are trusted more.")
    return n_confirmed > 0 and len(np.unique(gold[gold >= 0])) > 1


def _lacks_classes(found: np.ndarray, expected: np.ndarray) -> bool:
    """Whether a third of the classes are missing, one of them unexpectedly.

    One class of many proves nothing: its doubtful rows, which reports pick, may all belong to others.
    """
    return bool(3 * np.sum(found == 0) >= len(found) and is_absent(found, expected).any())


def _of_classes(
    estimate: Estimate, scores: np.ndarray, given: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The logits without gold, and the evidence that they consist of."""
    assert isinstance(estimate.model, Transitions)
    n_classes = len(estimate.model.matrix)
    prior = np.log(softmax(estimate.model.logits(scores), axis=1) + _LEAST_PRIOR / n_classes)
    chance = np.vstack([np.log(estimate.model.matrix.T + _LEAST_NOISE / n_classes), np.zeros(n_classes)])[
        given[:, 0]
    ]
    return prior + chance, [given == np.arange(n_classes), prior, chance]


def _of_tags(
    estimate: Estimate, scores: np.ndarray, given: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray]]:
    logits = estimate.model.logits(scores) if estimate.prior is None else estimate.prior
    # Rare tags are rightly far less likely than any fixed floor.
    least = _LEAST_PRIOR * np.clip([1 - expit(logits).mean(axis=0), expit(logits).mean(axis=0)], 1e-3, 1)
    prior = np.log(expit(logits) + least[1]) - np.log(expit(-logits) + least[0])
    fp, fn = estimate.fp + _LEAST_NOISE * least[1] / _LEAST_PRIOR, estimate.fn + _LEAST_NOISE / 2
    sign = np.where(given < 0, 0, 2 * given - 1)
    chance = np.where(given == 1, np.log((1 - estimate.fn) / fp), np.log(fn / (1 - estimate.fp))) * np.abs(
        sign
    )
    return prior + chance, [sign, prior, chance]


def _standardized(scores: np.ndarray, is_exclusive: bool) -> np.ndarray:
    scores = scores - scores.mean(axis=int(is_exclusive), keepdims=True)
    return scores / (scores.std() + 1e-9)


def _fit(
    base: np.ndarray,
    evidence: list[np.ndarray],
    spread: np.ndarray,
    n_opinions: int,
    given: np.ndarray,
    gold: np.ndarray,
    weight: np.ndarray,
    is_exclusive: bool,
) -> np.ndarray:
    """Fit the model on the gold rows, and give every row's logits."""
    n_columns = base.shape[1]
    # Each entry's place among the pairs. An unknown given label counts as one more.
    pair = (given + 1).astype(np.intp) * n_columns + np.arange(n_columns)
    rows = np.flatnonzero(~np.isnan(gold).all(axis=1) & (weight > 0))
    seen, place = np.unique(pair[rows], return_inverse=True)
    columns = [
        np.column_stack([part[rows].ravel() for part in evidence]),
        _indicator(np.tile(np.arange(n_columns), len(rows)), n_columns),
        _indicator(place.ravel(), len(seen)),
    ]
    spread = np.append(spread, np.full(n_columns + len(seen), _RESCALE))
    design = sparse.hstack([sparse.csr_array(part) for part in columns], format="csr") @ sparse.diags_array(
        spread
    )
    truth, weights = np.nan_to_num(gold[rows]), ~np.isnan(gold[rows]) * weight[rows, None]

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits = base[rows] + (design @ parameters).reshape(truth.shape)
        log_proba = log_softmax(logits, axis=1) if is_exclusive else log_expit(logits)
        fit = truth * log_proba + (0 if is_exclusive else (1 - truth) * (log_proba - logits))
        gradient = (weights * (np.exp(log_proba) - truth)).ravel() @ design
        return parameters @ parameters / 2 - np.vdot(weights, fit), parameters + gradient

    # A model without signal scores its held-out rows the wrong way round, which must not pass for a signal.
    lowest = np.full(len(spread), -np.inf)
    lowest[len(evidence) - n_opinions : len(evidence)] = 0
    found = (
        spread * minimize(cost, np.zeros(len(spread)), jac=True, bounds=Bounds(lowest), method="L-BFGS-B").x
    )
    coef, offsets, of_seen = np.split(found, [len(evidence), len(evidence) + n_columns])
    pairs = np.zeros(pair.max() + 1)
    pairs[seen] = of_seen
    return base + sum(c * part for c, part in zip(coef, evidence, strict=True)) + offsets + pairs[pair]


def _indicator(codes: np.ndarray, n_codes: int) -> sparse.csr_array:
    return sparse.csr_array(
        (np.ones(len(codes)), codes, np.arange(len(codes) + 1)), shape=(len(codes), n_codes)
    )


def _count_flips(
    posterior: np.ndarray, given: np.ndarray, weight: np.ndarray, noise: str
) -> tuple[np.ndarray, np.ndarray]:
    """The rates that a belief about the true labels implies."""
    added, dropped = weight @ ((given == 1) * (1 - posterior)), weight @ ((given == 0) * posterior)
    negatives, positives = (weight @ ((given >= 0) * share) + 1e-12 for share in (1 - posterior, posterior))
    if noise == "symmetric":
        return (added + dropped) / (negatives + positives), (added + dropped) / (negatives + positives)
    return (noise != "missing") * added / negatives, dropped / positives
