"""Whom to trust."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._result import result_of
from ..aggregation._intervals import annotator_accuracy
from ._final_model import final_model


def annotator_report(fitted: Any) -> pd.DataFrame:
    """Estimate each annotator's accuracy, with a 95% interval, worst first.

    The accuracy is the expected share of right votes under the model's probabilities of the true
    classes. The interval allows for the number of votes, and for the doubt about those classes.
    Agreement with a majority flatters everyone, so for :class:`~sklearn_noisyml.MajorityVote` and
    :class:`~sklearn_noisyml.MultiLabelerOvASVC` the probabilities are Dawid-Skene's on the same votes.

    An item's only vote proves nothing, and counts only if the item has gold or the model is a
    :class:`~sklearn_noisyml.CrowdClassifier`. Annotators without evidence get NaN and come last.

    Parameters
    ----------
    fitted : estimator
        A fitted ``MajorityVote``, ``DawidSkene``, ``MultiLabelerOvASVC`` or ``CrowdClassifier``, or a
        pipeline or search that ends in one.

    Returns
    -------
    DataFrame of shape (n_annotators, 4) or (n_annotators, 5)
        Indexed by annotator, with the columns ``n_votes``, ``accuracy``, ``accuracy_low``,
        ``accuracy_high`` and, for the SVM, ``penalty``. For multi-label votes, the accuracy is the share
        of right decisions about single tags.

    Examples
    --------
    >>> from sklearn_noisyml import DawidSkene
    >>> from sklearn_noisyml.datasets import make_votes
    >>> from sklearn_noisyml.inspection import annotator_report
    >>> votes = make_votes([0, 1, 2] * 100, error_rates=[0.05, 0.5, 0.15, 0.3], random_state=0)
    >>> annotator_report(DawidSkene().fit(votes)).index.tolist()
    [1, 3, 2, 0]
    """
    model = final_model(fitted)
    result = result_of(model)
    if result is None or result.votes is None:
        raise ValueError(
            f"{type(model).__name__} knows no annotators. Pass a fitted MajorityVote, DawidSkene, "
            "MultiLabelerOvASVC or CrowdClassifier."
        )
    votes = result.votes
    accuracy, low, high = annotator_accuracy(result)
    if np.isnan(accuracy).all():
        warnings.warn(
            "No vote can be checked against another vote or gold, so every accuracy is NaN. "
            "CrowdClassifier checks lone votes against the features.",
            UserWarning,
            stacklevel=2,
        )
    report = pd.DataFrame(
        {
            "n_votes": np.bincount(votes.codes.annotator, minlength=len(votes.annotators)),
            "accuracy": accuracy,
            "accuracy_low": low,
            "accuracy_high": high,
        },
        index=pd.Index(votes.annotators, name="annotator", tupleize_cols=False),
    )
    if result.penalties is not None:
        report["penalty"] = result.penalties
    return report.iloc[np.argsort(accuracy, kind="stable")]
