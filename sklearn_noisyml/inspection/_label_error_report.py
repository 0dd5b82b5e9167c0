"""Which labels to fix."""

from typing import Any

import numpy as np
import pandas as pd

from .._result import NumberResult, Result
from ..meta._final_model import final_result
from ._vote_errors import vote_errors

WITHOUT_GOLD = (
    "Without gold, these probabilities count only the errors that the features reveal, and the true share of "
    "wrong labels may be far higher. Check 200 random labels and pass them as gold."
)


def label_error_report(fitted: Any) -> pd.DataFrame:
    """List the training labels with the chance that each is wrong, likeliest first.

    **Until someone checks some labels, the probabilities count only the errors that the features reveal.**
    Their order is still useful, but for realistic probabilities, check 200 random labels and pass them as
    `gold`. The report of a model without gold says so in ``report.attrs["note"]``.

    Parameters
    ----------
    fitted : estimator
        A fitted :class:`~sklearn_noisyml.DenoisedClassifierCV`, :class:`~sklearn_noisyml.LabelDenoiser`,
        :class:`~sklearn_noisyml.DenoisedRegressorCV` or crowd model, or a pipeline, search or threshold
        tuner that ends in one.

    Returns
    -------
    report : DataFrame
        One row for each label that has not been checked yet. A model of several annotators gives one row for
        each vote.

        item
            The row's entry in the index of y, or else of X, or else its position.
        annotator
            Who voted; only for a crowd model.
        label
            For tags, the column's name or number. For classes and numbers, it repeats `given`.
        given, suggested
            The label in y, and the likeliest *other* one. The model's `labels_` has the likeliest of all.
        probability
            The chance that `given` is wrong; NaN for a lone vote that nothing can check.
        slip
            Only for a regressor: how a number that is probably wrong differs from `suggested`, if by a power
            of ten or by its sign, such as "1,000 times too small" or "wrong sign". Otherwise it is "".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> from sklearn_noisyml import DenoisedClassifierCV
    >>> from sklearn_noisyml.inspection import label_error_report
    >>> X, y = load_iris(return_X_y=True)
    >>> y[7] = 2
    >>> model = DenoisedClassifierCV(LinearDiscriminantAnalysis(), random_state=0).fit(X, y)
    >>> label_error_report(model).head(1).round(2)
       item  label  given  suggested  probability
    0     7      2      2          0          1.0
    """
    result = final_result(fitted)
    report = _label_errors(result) if result.votes is None else vote_errors(result, result.votes)
    if result.votes is None and not (result.gold >= 0).any():
        report.attrs["note"] = WITHOUT_GOLD
    return report


def _label_errors(result: Result) -> pd.DataFrame:
    assert result.given is not None
    item, question = np.nonzero((result.given >= 0) & (result.gold < 0))
    probability = result.doubt[item, question]
    order = np.argsort(-probability, kind="stable")
    item, question = item[order], question[order]
    given = result.given[item, question].astype(np.int64)
    suggested = result.rival(item, question, given)
    if isinstance(result, NumberResult):
        numbers, probability = result.numbers[item], probability[order]
        columns = {"label": numbers, "given": numbers, "suggested": result.suggested[item]}
        slip = np.where(probability > 0.5, result.classes[suggested], "")
        return pd.DataFrame({"item": result.items[item], **columns, "probability": probability, "slip": slip})
    return pd.DataFrame(
        {
            "item": result.items[item],
            "label": result.classes[question if result.is_tags else given],
            "given": given if result.is_tags else result.classes[given],
            "suggested": suggested if result.is_tags else result.classes[suggested],
            "probability": probability[order],
        }
    )
