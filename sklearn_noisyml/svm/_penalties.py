"""The annotator penalties of the multi-labeler SVM."""

import numpy as np

from .._core import VoteMatrix
from ..votes import Votes


def vote_penalties(
    votes: Votes, matrix: VoteMatrix, reference: np.ndarray, decision: np.ndarray
) -> np.ndarray:
    """Average max(0, 1 − v·e − ξ) over each annotator's votes, for each class against the rest.

    `decision` holds e, of shape (n_items, n_classes), and ξ = max(0, 1 − y·e) is the slack of the reference
    label y. Only votes that meet another vote or gold count. Returns shape (n_classes, n_annotators), with
    NaN for someone who has none.
    """
    (item, annotator, answer), n_annotators, n_classes = votes.codes, len(votes.annotators), decision.shape[1]
    label, weight = answer[:, 0], (matrix.weight * matrix.checked[:, 0])[item]
    total = np.bincount(annotator, weight, minlength=n_annotators)
    # Where v = y the term is zero. A dissenting vote differs from y in two classes: its own and y's.
    dissent = np.flatnonzero(label != reference[item])
    item, annotator, label, weight = item[dissent], annotator[dissent], label[dissent], weight[dissent]
    sums = np.zeros(n_classes * n_annotators)
    for column, vote in ((label, 1), (reference[item], -1)):
        margin = vote * decision[item, column]
        excess = np.maximum(1 - margin - np.maximum(1 + margin, 0), 0)
        sums += np.bincount(column * n_annotators + annotator, weight * excess, minlength=len(sums))
    return sums.reshape(n_classes, n_annotators) / np.where(total > 0, total, np.nan)
