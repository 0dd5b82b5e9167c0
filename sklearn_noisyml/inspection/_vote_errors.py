"""The votes that a crowd model doubts."""

import numpy as np
import pandas as pd

from .._result import Result
from ..aggregation._ballots import most_likely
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
    given, suggested = given[vote, question], most_likely(belief)[item[vote], question]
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
