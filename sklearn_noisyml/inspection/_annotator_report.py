"""Whom to trust."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._result import result_of
from ..aggregation._input import read_related
from ..aggregation._intervals import annotator_figures
from ..aggregation._ratings import rating_result
from ..meta._final_model import final_model


def annotator_report(fitted: Any) -> pd.DataFrame:
    """Estimate each annotator's accuracy, with a 95% interval, or their bias and error; worst first.

    The accuracy is the estimated share of right votes. Annotators are ranked by how often the other votes on
    their items agree with them, where skilled annotators count for more, and by any gold and features. The
    model's probabilities of the true classes turn that into an accuracy. The interval allows for the number
    of votes, for the uncertainty about those classes, and for errors that the annotators share. Only checked
    labels, passed as `gold`, narrow that last part.

    Annotators look too accurate when they are compared with a majority that they are part of. So for
    :class:`~sklearn_noisyml.MajorityVote` and :class:`~sklearn_noisyml.MultiLabelerOvASVC` the figures are
    those of :class:`~sklearn_noisyml.Consensus` on the same votes. So are the intervals for
    :class:`~sklearn_noisyml.DawidSkene`.

    A vote that is the only one on its item cannot be compared with another. It counts only if the item has
    gold, or the model had features or `proba`. Annotators without evidence get NaN and come last.

    Parameters
    ----------
    fitted : estimator
        A fitted ``Consensus``, ``MajorityVote``, ``DawidSkene``, ``MultiLabelerOvASVC`` or
        ``CrowdClassifier``, or a pipeline or search that ends in one.

    Returns
    -------
    DataFrame of shape (n_annotators, n_columns)
        Indexed by annotator, with these columns.

        n_votes
            All their votes.
        accuracy, accuracy_low, accuracy_high
            The estimate and its interval, except on an interval scale. For multi-label votes, it is the share
            of right decisions about single tags.
        bias, error
            Only for ratings: the mean and the standard deviation of the rating minus the true value. The
            error needs at least two votes. Ordered classes that are not numbers are numbered by their
            positions.
        penalty
            Only for the SVM: how strongly the annotator's votes contradict it. Lower is better.

    Examples
    --------
    >>> from sklearn_noisyml import Consensus
    >>> from sklearn_noisyml.datasets import make_votes
    >>> from sklearn_noisyml.inspection import annotator_report
    >>> votes = make_votes([0, 1, 2] * 100, error_rates=[0.05, 0.5, 0.15, 0.3], random_state=0)
    >>> annotator_report(Consensus().fit(votes)).index.tolist()
    [1, 3, 2, 0]
    """
    model = final_model(fitted)
    result = result_of(model)
    if result is None or result.votes is None:
        raise ValueError(
            f"{type(model).__name__} knows no annotators. Pass a fitted Consensus, MajorityVote, DawidSkene, "
            "MultiLabelerOvASVC or CrowdClassifier."
        )
    votes = result.votes
    report = pd.DataFrame(
        {"n_votes": np.bincount(votes.codes.annotator, minlength=len(votes.annotators))},
        index=pd.Index(votes.annotators, name="annotator", tupleize_cols=False),
    )
    if votes.scale == "interval":
        result = rating_result(result)
        report = report.assign(bias=result.bias, error=result.error)
        merit = -np.hypot(report["bias"], report["error"])
    else:
        related = read_related(getattr(model, "related", None), votes.annotators)
        report = report.assign(**annotator_figures(result, related))
        merit = report["accuracy"]
    if report.drop(columns="n_votes").isna().all(axis=None):
        warnings.warn(
            "No vote can be checked against another vote or gold, so every figure is NaN. "
            "CrowdClassifier checks lone votes against the features.",
            UserWarning,
            stacklevel=2,
        )
    if result.penalties is not None:
        report["penalty"] = result.penalties
    return report.iloc[np.argsort(merit.to_numpy(), kind="stable")]
