"""Which labels to fix."""

from typing import Any

import numpy as np
import pandas as pd

from .._result import result_of
from ._final_model import final_model
from ._vote_errors import vote_errors


def label_error_report(fitted: Any) -> pd.DataFrame:
    """List the training labels with the chance that each is wrong, likeliest first.

    Parameters
    ----------
    fitted : estimator
        A fitted :class:`~sklearn_noisyml.DenoisedClassifierCV` or crowd model, or a pipeline or search
        that ends in one.

    Returns
    -------
    report : DataFrame
        One row for each known label, or for a crowd model each vote, with these columns.

        item
            The row's entry in the index of y, or else of X, or else its position.
        annotator
            Who voted; only for a crowd model.
        label
            For tags, the column's name or number. For classes, it repeats `given`.
        given, suggested
            The label in y, and the likeliest true one.
        probability
            The chance that `given` is wrong; NaN for a lone vote that nothing can check.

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
    model = final_model(fitted)
    result = result_of(model)
    if result is not None and result.votes is not None:
        return vote_errors(result, result.votes)
    if not hasattr(model, "label_error_proba_"):
        raise ValueError(
            f"{type(model).__name__} does not estimate label errors. Wrap it in DenoisedClassifierCV, or for "
            "votes in CrowdClassifier."
        )
    probability = model.label_error_proba_
    order = np.argsort(-probability, axis=None, kind="stable")[: np.count_nonzero(~np.isnan(probability))]
    row, *column = np.unravel_index(order, probability.shape)
    given, suggested = model._given.ravel()[order], model._suggested.ravel()[order]
    if column:
        label = column[0] if model._label_names is None else model._label_names[column[0]]
    else:
        label = given = model.classes_[given]
        suggested = model.classes_[suggested]
    return pd.DataFrame(
        {
            "item": row if model._items is None else model._items[row],
            "label": label,
            "given": given,
            "suggested": suggested,
            "probability": probability.ravel()[order],
        }
    )
