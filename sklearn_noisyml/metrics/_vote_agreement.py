"""A score for predictions where there are votes but no true classes."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._core import fit_core
from .._rows import as_counts
from .._target import dense_labels, match_ids, match_tags, read_votes, tag_names
from ..aggregation._confusions import confusion_matrices
from ..aggregation._matrix import to_matrix
from ..votes import Votes
from ..votes._encode import as_classes, listing
from ._agreement import categorical_votes


def vote_agreement_score(
    votes: Votes | ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The share of the votes that agree with the predictions, weighted by annotator reliability.

    Reliability is the annotator's balanced accuracy, rescaled so that chance is 0 and perfection is 1.
    :class:`~sklearn_noisyml.DawidSkene` estimates it from these votes alone, so it does not depend on
    the predictions. People who guess, always say the same, or do worse than chance count for almost
    nothing. With one annotator this is the accuracy.

    Even a perfect model scores below 1, because annotators make mistakes. So use this score only to compare
    models on the same votes.

    Parameters
    ----------
    votes : Votes or array-like of shape (n_items, n_annotators)
        The votes. Items with no votes are left out.
    y_pred : array-like of shape (n_items,) or (n_items, n_tags)
        The predicted classes. For multi-label votes a 0/1 matrix, and each tag is compared.
    sample_weight : array-like of shape (n_items,), default=None
        How many times each item counts.

    Returns
    -------
    float
        A score in [0, 1]; higher is better.

    Examples
    --------
    >>> from sklearn.metrics import make_scorer
    >>> from sklearn_noisyml.metrics import vote_agreement_score
    >>> round(vote_agreement_score([["cat", "cat"], ["dog", "dog"]], ["cat", "cat"]), 2)
    0.5
    >>> scoring = make_scorer(vote_agreement_score)
    """
    votes = categorical_votes(votes, "vote_agreement_score", instead="scikit-learn's mean_squared_error")
    votes, y_pred, sample_weight = match_ids(votes=votes, y_pred=y_pred, sample_weight=sample_weight)
    predicted = _encode_predictions(votes, y_pred)
    target = read_votes(votes, sample_weight=sample_weight)
    weight = as_counts(target.weight)
    matrix = to_matrix(votes, target.gold_answers, weight)
    confusion = confusion_matrices(matrix, fit_core(matrix, is_cautious=False).belief, matrix.checked)
    skill = (np.einsum("aqkk->aq", confusion) - 1) / max(matrix.n_answers - 1, 1)
    # The floor keeps the score defined when nobody beats chance.
    reliability = np.maximum(skill.mean(axis=1), 1e-3)
    item, annotator, answer = votes.codes
    agreement = (answer == predicted[item]).mean(axis=1)
    return float(np.average(agreement, weights=reliability[annotator] * weight[item]))


def _encode_predictions(votes: Votes, y_pred: ArrayLike) -> np.ndarray:
    """The predicted answer to each question; -1 is a class that nobody voted for."""
    predicted = dense_labels(match_tags(y_pred, tag_names(votes), "y_pred"))
    if predicted.shape != votes.shape:
        raise ValueError(f"y_pred must have the shape of the votes, {votes.shape}, not {predicted.shape}.")
    if votes.ndim == 2:
        if not np.isin(predicted, [0, 1]).all():
            raise ValueError("y_pred must be a 0/1 matrix for multi-label votes, not probabilities.")
        return predicted
    codes, seen = pd.factorize(predicted, use_na_sentinel=False)
    try:
        as_classes([*votes.classes, *seen], votes.scale)
    except ValueError as error:
        raise ValueError(f"y_pred must hold classes such as {listing(votes.classes)}. {error}") from error
    position = {label: index for index, label in enumerate(votes.classes.tolist())}
    return np.array([position.get(label, -1) for label in seen.tolist()])[codes, None]
