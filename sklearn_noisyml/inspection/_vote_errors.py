"""The votes that a crowd model doubts."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from .._result import RatingResult, Result
from ..aggregation._ratings import rating_result, to_ratings
from ..votes import Votes


def vote_errors(result: Result, votes: Votes) -> pd.DataFrame:
    """List every vote with the probability that it is wrong, likeliest first.

    The columns are item, annotator, label, given, suggested and probability. Multi-label votes get one
    row for each vote and tag: label is the tag, and given and suggested are 0 or 1. Otherwise label
    repeats the class that was given. The probability is NaN where nothing can check the vote.
    """
    if votes.scale == "interval":
        return _rating_errors(rating_result(result), votes)
    belief, (item, annotator, given) = result.belief, votes.codes
    n_questions = given.shape[1]
    probability = 1 - belief[item[:, None], np.arange(n_questions), given]
    probability[~result.checked[item]] = np.nan
    order = np.argsort(-probability.ravel(), kind="stable")
    vote, question = np.divmod(order, n_questions)
    is_open = result.gold[item[vote], question] < 0
    vote = vote[is_open]
    question = question[is_open]
    given = given[vote, question]
    suggested = result.rival(item[vote], question, given)
    is_tagged = result.is_tags
    return pd.DataFrame(
        {
            "item": votes.items[item[vote]],
            "annotator": votes.annotators[annotator[vote]],
            "label": votes.classes[question if is_tagged else given],
            "given": given.astype(np.int64) if is_tagged else votes.classes[given],
            "suggested": suggested if is_tagged else votes.classes[suggested],
            "probability": probability[vote, question],
        }
    )


def _rating_errors(result: RatingResult, votes: Votes) -> pd.DataFrame:
    """A number counts as wrong if it is further from the truth than the crowd's votes typically are."""
    item, annotator, given, _ = to_ratings(votes)
    suggested, std = result.estimate[item], result.std[item] + 1e-12
    distance, is_checked = np.abs(given - suggested), result.checked[item, 0]
    typical = np.sqrt(np.mean((distance**2 + std**2)[is_checked])) + 1e-9 if is_checked.any() else np.nan
    probability = ndtr((distance - typical) / std) + ndtr((-distance - typical) / std)
    probability[~is_checked] = np.nan
    report = pd.DataFrame(
        {
            "item": votes.items[item],
            "annotator": votes.annotators[annotator],
            "label": given,
            "given": given,
            "suggested": suggested,
            "probability": probability,
        }
    )
    order = np.lexsort((-distance, -probability))
    return report.iloc[order[result.gold[item[order], 0] < 0]].reset_index(drop=True)
