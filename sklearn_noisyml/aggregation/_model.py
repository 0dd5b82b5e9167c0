"""The model behind `Consensus`, and its fit.

An item has a true answer, drawn by the class shares or by classifiers' scores (`_scores`). An annotator
votes by their confusion matrix (`_confusions`, `_rules`), unless they fall for the item's lure (`_lures`).
EM fits all that (`_estimation`). The votes on one item are then discounted for their correlation
(`_discount`), and gold corrects what is left (`_correction`).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax, logsumexp

from .._result import Result
from .._targets import ONLY_CORRECTIONS, warn_of_picked_gold
from ._ballots import Ballots, impose_gold, softmax
from ._correction import fit_correction
from ._crowd_model import CrowdModel
from ._discount import estimate_discount
from ._estimation import Estimation
from ._start import gold_contradicts_everybody, judge_gold, without_gold


@dataclass(frozen=True)
class ConsensusFit:
    model: CrowdModel
    ballots: Ballots
    belief: np.ndarray
    log_likelihood: float  # of an item's votes and gold, on average; only with scores
    n_iter: int
    gold_only_corrects: bool = False

    def warn_of_gold(self) -> None:
        if self.gold_only_corrects:
            warn_of_picked_gold(ONLY_CORRECTIONS, stacklevel=4)


def fit_consensus(
    ballots: Ballots,
    *,
    related: Sequence[np.ndarray] | None = None,
    scores: Sequence[np.ndarray] | None = None,
) -> ConsensusFit:
    """`related` holds disjoint groups of annotators' positions, and `scores` logits shaped as a belief."""
    related, scores = related or [], scores or []
    if not gold_contradicts_everybody(ballots):
        return _fit(ballots, related, scores)
    fit = _fit(without_gold(ballots), related, scores)
    verdict = judge_gold(ballots, fit.belief)
    if scores and verdict != "corrections":
        # In EM such gold weighs no more than other items. The regression would learn from it alone.
        return _fit(ballots, related, scores, regress=verdict == "mixed")
    belief = impose_gold(fit.belief, ballots.gold)
    return replace(fit, ballots=ballots, belief=belief, gold_only_corrects=verdict == "corrections")


def _fit(
    ballots: Ballots, related: Sequence[np.ndarray], scores: Sequence[np.ndarray], *, regress: bool = True
) -> ConsensusFit:
    estimation = Estimation(ballots, related, scores)
    model, log_prior, evidence, n_iter = estimation.run()
    belief = impose_gold(softmax(evidence + log_prior), ballots.gold)
    discount = estimate_discount(ballots, model.tables(ballots.marks), model.panel, log_prior, belief)
    model = replace(model, discount=discount)
    terms = model.terms(ballots, evidence, estimation.opinion(log_prior, model.shares))
    if regress:
        model = replace(model, correction=fit_correction(ballots, terms, model.own_evidence))
    likelihood = _log_likelihood(ballots, evidence, log_prior) if scores else np.nan
    return ConsensusFit(model, ballots, model.belief(ballots, terms), likelihood, n_iter)


def belief_and_dependence(result: Result, ballots: Ballots) -> tuple[np.ndarray, float]:
    """The result's own if they come from this model, and otherwise this model's on the same votes."""
    if result.dependence is not None:
        return result.belief, result.dependence
    fit = fit_consensus(ballots)
    return fit.belief, fit.model.dependence


def _log_likelihood(ballots: Ballots, evidence: np.ndarray, log_prior: np.ndarray) -> float:
    joint = evidence + log_softmax(log_prior, axis=-1)
    known = np.take_along_axis(joint, np.maximum(ballots.gold, 0)[..., None], axis=-1)[..., 0]
    by_question = np.where(ballots.gold >= 0, known, logsumexp(joint, axis=-1))
    return float(np.average(by_question, weights=ballots.informed_weight))
