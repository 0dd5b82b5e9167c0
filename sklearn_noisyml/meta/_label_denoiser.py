"""Find wrong labels from probabilities that were made elsewhere."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from .._crossfit import logit_of
from .._fit import fit_context
from .._target import match_ids, read_proba, warn_if_memorised
from ._denoiser import Denoiser, denoise


class LabelDenoiser(Denoiser):
    """Find the wrong labels and say how noisy they are, from any model's held-out probabilities.

    It estimates the errors as :class:`DenoisedClassifierCV` does, but takes predictions instead of a
    classifier. The probabilities need not be calibrated, but each must come from a model that was not trained
    on its row.

    **Until someone checks some labels, it finds only the errors that the probabilities reveal.** An error
    that the model has learnt looks like the truth. Check 200 random labels and pass them as `gold`.

    Parameters
    ----------
    noise : {"auto", "symmetric", "missing"} or dict, default="auto"
        As in :class:`DenoisedClassifierCV`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,) or (n_labels,)
        The classes of y and of the gold, or the column numbers of a label matrix.
    labels_ : ndarray of the shape of y
        The likeliest true labels.
    label_proba_ : ndarray of shape (n_samples, n_classes) or (n_samples, n_labels)
        The probability of each class or tag, given `proba`, the label and the gold.
    label_error_proba_ : ndarray of the shape of y
        The chance that each given label is wrong. It is NaN where the label is unknown, and 0 or 1 where
        there is gold.
    false_positive_rate_, false_negative_rate_ : ndarray of shape (n_labels,)
        How often a label is wrongly given, and wrongly left out. There is one entry per tag, or one per class
        against all the others. Two classes have a single entry.
    transition_matrix_ : ndarray of shape (n_classes, n_classes) or None
        For a vector of classes, P(given class | true class), with a row for each true class.

    See Also
    --------
    DenoisedClassifierCV : Makes the probabilities itself, and trains on the corrected labels.
    Consensus : Takes probabilities beside several votes per item.

    References
    ----------
    Northcutt, Jiang and Chuang (2021). Confident learning: estimating uncertainty in dataset labels. JAIR 70.
    That method has the same inputs. It counts confident disagreements, where this one fits a likelihood.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> from sklearn.model_selection import cross_val_predict
    >>> from sklearn_noisyml import LabelDenoiser
    >>> X, y = load_iris(return_X_y=True)
    >>> y[7] = 2
    >>> proba = cross_val_predict(LinearDiscriminantAnalysis(), X, y, method="predict_proba")
    >>> print(LabelDenoiser().fit(y, proba).labels_[7])
    0
    """

    def __init__(self, noise: str | dict[str, Any] = "auto") -> None:
        self.noise = noise

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, y: Any, proba: Any, *, gold: Any = None) -> Self:
        """Estimate the noise, and each label's chance of being wrong.

        Parameters
        ----------
        y : {array-like, sparse matrix} of shape (n_samples,) or (n_samples, n_labels)
            A vector of classes or a 0/1 matrix, with NaN for unknown.
        proba : array-like of shape (n_samples, n_classes) or (n_samples, n_labels)
            Held-out probabilities: an array in the order of the sorted classes, or a frame whose columns are
            named as the classes or tags are. A frame may name classes that no label has. For two classes, a
            vector is the second one's. Rows with ids are matched to those of y; see :ref:`matching`.
        gold : array-like of the shape of y, default=None
            The labels that someone has checked, whether they were right or wrong; None or NaN elsewhere.

        Returns
        -------
        self : object
        """
        y, proba, gold = match_ids(y=y, proba=proba, gold=gold)
        frame = proba if isinstance(proba, pd.DataFrame) else None  # its index may name the items
        target = self._read_labels(y, X=frame, gold=gold, classes=getattr(proba, "columns", ()))
        noise = self._read_noise(target)
        weight = target.usable_weight()
        proba = read_proba(proba, target)
        warn_if_memorised(proba, target.answers, is_tags=target.is_tags)
        proba = proba[:, 1:] if target.kind == "binary" else proba
        scores = logit_of(proba, target.kind == "multiclass", dtype=np.float32)
        self._store_estimate(denoise(scores[None], target, None, target, weight, noise), target, weight)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False  # it takes no X
        tags.target_tags.required = True
        return tags
