"""What is true."""

from typing import Any

import numpy as np
import pandas as pd

from .._core import most_likely
from .._result import NumberResult, RatingResult
from ..meta._final_model import final_result


def consensus_report(fitted: Any) -> pd.DataFrame:
    """List each training item's likeliest label, and how sure that is.

    Parameters
    ----------
    fitted : estimator
        A fitted crowd model, :class:`~sklearn_noisyml.DenoisedClassifierCV`,
        :class:`~sklearn_noisyml.DenoisedRegressorCV` or :class:`~sklearn_noisyml.LabelDenoiser`, or a
        pipeline or search that ends in one.

    Returns
    -------
    DataFrame of shape (n_items, 3), or (n_items, 4) for numbers
        Indexed by item, in the order of the rows, with these columns.

        label
            The consensus. Tags are a frozenset. For the SVM, it is the reference label.
        probability
            The probability that the label is right, or that all of the tags are. For
            :class:`~sklearn_noisyml.MajorityVote` it is only the share of the votes, and for ratings NaN. For
            a regressor it is 0 where the number is only a prediction.
        n_votes
            The number of votes, or 1 for an item that had a label.
        std
            The standard deviation of the true number; only for numbers.

    Examples
    --------
    >>> from sklearn_noisyml import MajorityVote
    >>> from sklearn_noisyml.inspection import consensus_report
    >>> model = MajorityVote().fit([["cat", "cat", "dog"], ["dog", None, "dog"]])
    >>> consensus_report(model).round(2).reset_index()
       item label  probability  n_votes
    0     0   cat         0.67        3
    1     1   dog         1.00        2
    """
    result = final_result(fitted)
    if result.votes is not None:
        n_votes = np.bincount(result.votes.codes.item, minlength=len(result.items))
    else:
        assert result.given is not None
        n_votes = np.where((result.given >= 0).any(axis=1), 1, 0)
    index = pd.Index(result.items, name="item", tupleize_cols=False)
    if isinstance(result, NumberResult | RatingResult):
        chance = result.exact_chance if isinstance(result, NumberResult) else np.nan
        columns = {"label": result.estimate, "probability": chance, "n_votes": n_votes, "std": result.std}
        return pd.DataFrame(columns, index)
    belief = result.belief
    best = most_likely(belief) if result.chosen is None else result.chosen[:, None]
    probability = np.take_along_axis(belief, best[..., None], axis=-1).prod(axis=(1, 2))
    if result.is_tags:
        label: Any = [frozenset(result.classes[row].tolist()) for row in best == 1]
    else:
        label = result.classes[best[:, 0]]
    return pd.DataFrame({"label": label, "probability": probability, "n_votes": n_votes}, index)
