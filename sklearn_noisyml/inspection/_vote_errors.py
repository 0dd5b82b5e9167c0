"""The votes that a crowd model doubts."""

from typing import Any

import numpy as np
import pandas as pd

from ..aggregation._em import most_likely
from ..aggregation._input import answers, as_belief


def vote_errors(fitted: Any) -> pd.DataFrame:
    """List every vote with the probability that it is wrong, likeliest first.

    The columns are item, annotator, label, given, suggested and probability. Multi-label votes get one
    row for each vote and tag: label is the tag, and given and suggested are 0 or 1. Otherwise label
    repeats the class that was given. The probability is NaN where nothing can check the vote.
    """
    votes = fitted._votes
    proba = fitted.label_proba_ if hasattr(fitted, "label_proba_") else fitted._reference_proba
    belief, given = as_belief(votes, proba), answers(votes)
    n_questions = given.shape[1]
    probability = 1 - belief[votes._item[:, None], np.arange(n_questions), given]
    probability[~checked_answers(fitted)[votes._item]] = np.nan
    order = np.argsort(-probability.ravel(), kind="stable")
    vote, question = np.divmod(order, n_questions)
    given, suggested = given[vote, question], most_likely(belief)[votes._item[vote], question]
    is_tagged = votes._tags is not None
    return pd.DataFrame(
        {
            "item": votes.items[votes._item[vote]],
            "annotator": votes.annotators[votes._annotator[vote]],
            "label": votes.classes[question if is_tagged else given],
            "given": given.astype(np.int64) if is_tagged else votes.classes[given],
            "suggested": suggested if is_tagged else votes.classes[suggested],
            "probability": probability[vote, question],
        }
    )


def checked_answers(fitted: Any) -> np.ndarray:
    """Where the model held a vote against other evidence, of shape (n_items, n_questions)."""
    n_votes = np.bincount(fitted._votes._item, minlength=len(fitted._votes))
    has_classifier = hasattr(fitted, "estimator_")
    return (n_votes[:, None] > 1) | (fitted._gold >= 0) | has_classifier
