"""The votes that a crowd model doubts."""

import numpy as np
import pandas as pd

from .._result import Result
from ..votes import Votes


def vote_errors(result: Result, votes: Votes) -> pd.DataFrame:
    """List every vote with the probability that it is wrong, likeliest first.

    The columns are item, annotator, label, given, suggested and probability. Multi-label votes get one
    row for each vote and tag: label is the tag, and given and suggested are 0 or 1. Otherwise label
    repeats the class that was given. The probability is NaN where nothing can check the vote.
    """
    belief, (item, annotator, given) = result.belief, votes.codes
    n_questions = given.shape[1]
    probability = 1 - belief[item[:, None], np.arange(n_questions), given]
    probability[~result.checked[item]] = np.nan
    order = np.argsort(-probability.ravel(), kind="stable")
    vote, question = np.divmod(order, n_questions)
    is_open = result.gold[item[vote], question] < 0
    vote, question = (vote, question) if result.is_format_1 else (vote[is_open], question[is_open])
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
