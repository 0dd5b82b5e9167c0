"""Estimate the noise in one label per item: the core, with a single annotator."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from .._core import Fit, Likeness, NoiseForm, VoteMatrix, fit_core, make_vote_matrix
from .._core import _priors as priors
from .._target import Kind, LabelTarget, by_answer, by_column
from ._forms import KnownRates, Noise, as_form
from ._rates import binary_transitions, one_sided_rates


@dataclass(frozen=True)
class Estimate:
    """The chance that each entry of the target's matrix is truly 1, and each column's rates."""

    posterior: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    matrix: np.ndarray | None  # for a vector of classes: P(given | true), with a row for each true class
    suspicion: np.ndarray | None = None


def estimate_noise(
    scores: np.ndarray,
    given: LabelTarget,
    weight: np.ndarray,
    noise: Noise,
    *,
    gold: np.ndarray | None = None,
    likeness: Likeness | None = None,
    warn: bool = True,
) -> Estimate:
    """`scores` has shape (n_sources, n_samples, n_outputs). `likeness` serves only the gold."""
    answers, kind, form = given.answers, given.kind, as_form(noise)
    votes = make_vote_matrix(
        np.arange(len(answers)),
        np.zeros(len(answers), dtype=np.intp),
        answers,
        n_annotators=1,
        n_answers=scores.shape[2] if kind == "multiclass" else 2,
        gold=np.full(answers.shape, -1, dtype=np.int8) if gold is None else gold,
        weight=weight,
    )
    # Caution does not discount a lone vote, so that step can be spared.
    fit = fit_core(votes, by_answer(scores, kind), likeness=likeness, form=form, is_cautious=False)
    fit.warn_of_gold(stacklevel=5)
    if warn and (votes.gold < 0).all() and (form is None or np.any(form.free)):
        _warn_of_weak_scores(fit, votes, takes_gold=gold is not None)
    estimate = _with_rates(by_column(fit.belief, kind), _count_errors(fit, votes, form), kind, noise)
    return replace(estimate, suspicion=fit.suspicion)


def _count_errors(fit: Fit, votes: VoteMatrix, form: NoiseForm | None) -> np.ndarray:
    """The expected counts by question, true answer and given one, with one item more that errs as fitted."""
    counts = votes.by_answer @ votes.count_truths(fit.belief, votes.voted_weight)
    counts = (counts.reshape(fit.guessing.noise.shape) + fit.guessing.noise).swapaxes(1, 2)
    if form is None or not form.is_symmetric:
        return counts
    is_right, sizes = np.eye(votes.n_answers, dtype=bool), counts.sum(axis=2, keepdims=True)
    rate = counts[:, ~is_right].sum(axis=1)[:, None, None] / sizes.sum(axis=1, keepdims=True)
    return sizes * np.where(is_right, 1 - rate, rate / (votes.n_answers - 1))


def _with_rates(posterior: np.ndarray, counts: np.ndarray, kind: Kind, noise: Noise) -> Estimate:
    """Known rates stay exactly as they were given."""
    sizes = counts.sum(axis=2, keepdims=True)
    matrices = counts / sizes
    if kind == "multiclass":
        matrix = noise if isinstance(noise, np.ndarray) else matrices[0]
        return Estimate(posterior, *one_sided_rates(matrix, sizes.ravel() / sizes.sum()), matrix)
    fp, fn = matrices[:, 0, 1], matrices[:, 1, 0]
    if isinstance(noise, KnownRates):
        fp, fn = (own if known is None else known for own, known in ((fp, noise.fp), (fn, noise.fn)))
    elif isinstance(noise, str):
        fp = {"missing": 0 * fp, "symmetric": fn}.get(noise, fp)
    return Estimate(posterior, fp, fn, binary_transitions(fp[0], fn[0]) if kind == "binary" else None)


def _warn_of_weak_scores(fit: Fit, votes: VoteMatrix, *, takes_gold: bool) -> None:
    entropy = -votes.n_voted * np.vdot(votes.voted, np.log(votes.voted))
    if fit.guessing.gain < min(priors.WEAK_GAIN, priors.WEAK_SHARE * entropy):
        reason = "are no better than chance, or too weak to tell noisy labels from hard items"
    elif fit.guessing.resolution < priors.COARSE_SCORES:
        reason = "are as sure where they are wrong as where they are right"
    else:
        return
    way_out = "Check 200 random labels and pass them as gold, pass" if takes_gold else "Pass"
    warnings.warn(
        f"The held-out scores of the classifier {reason}, so the noise rates cannot be estimated. The rates "
        "shown rest on a default or, for tags, on how common they are. If few labels are changed, that does "
        f"not mean that they are right. {way_out} known rates, or use more rows, better features or another "
        "estimator.",
        stacklevel=3,
    )
