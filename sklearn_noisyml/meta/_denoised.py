"""Estimate the label noise from held-out scores, and correct for it."""

from collections.abc import Callable
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import Tags, check_consistent_length, get_tags, indexable
from sklearn.utils.validation import check_is_fitted, validate_data

from .._crossfit import Trainer, cross_fit, fit_smoother, judged_labels, make_folds, mean_scores
from .._random import RandomState, draw_seed, make_rng
from .._rows import as_counts
from .._sklearn import HasMethods, Interval, StrOptions, _check_sample_weight, _fit_context
from .._stored import Stored
from .._targets import Target, decisions, known_accuracy, probabilities, read_target, stratified_order
from ..neural_network import RobustMultiLabelNet
from ..noise._rates import binary_transitions
from ..noise.estimation import Estimate, Noise, Transitions, best_f1_threshold, estimate_noise, known_noise
from ..votes import Votes


class DenoisedClassifierCV(MetaEstimatorMixin, ClassifierMixin, Stored):
    """Estimate how noisy the labels are, predict the clean ones, and point at the wrong ones.

    It is to label noise what :class:`~sklearn.calibration.CalibratedClassifierCV` is to calibration. It fits
    one model a fold, and explains the given labels by the held-out scores and the noise rates.

    The false positive rate is identified only if some items are surely negative, which is usual; the false
    negative rate only if some are surely positive, which is less so. Otherwise the features' own ambiguity
    is counted as noise.

    Parameters
    ----------
    estimator : classifier, default=None
        Anything with `decision_function` or `predict_proba`; it is fitted once a label if need be. None is
        :class:`RobustMultiLabelNet` with the corrected loss, beside a kernel smoother that gives it its
        rates; scale dense features for it.
    cv : int, splitter or iterable, default=5
        An integer gives shuffled, stratified folds, or with `groups` whole groups. Every row must be held
        out at least once.
    noise : {"auto", "symmetric", "asymmetric"} or dict, default="auto"
        "symmetric" flips both ways alike, or spreads errors evenly over the classes. "auto" lets the data
        decide. A dict gives known rates under the argument names of :class:`NoisyLabelTransformer`.
    threshold : float in (0, 1) or "f1", default=0.5
        The probability above which a label is predicted. "f1" maximises the expected clean micro-F1. With
        three or more classes the likeliest is predicted, which does that too.
    n_jobs : int, default=None
        How many folds are fitted at once. It does not change the result.
    verbose : bool, default=False
        Whether to show a progress bar.
    random_state : int, RandomState instance or None, default=None
        Seeds the folds, and any `random_state` of `estimator` that is None.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,) or (n_labels,)
        The classes, or the column numbers of a label matrix.
    false_positive_rate_, false_negative_rate_ : ndarray of shape (n_labels,)
        One entry a label; one for two classes; or one a class, against the rest.
    transition_matrix_ : ndarray of shape (n_classes, n_classes) or None
        For a vector of classes, P(given class | true class), with a row for each true class.
    label_error_proba_ : ndarray of the shape of y
        The chance that each given label is wrong; NaN where it is unknown. It is 0 where the fold's model
        could not judge, having seen no example of that label or class.
    threshold_ : float
        The threshold in use.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had names.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn_noisyml import DenoisedClassifierCV, NoisyLabelTransformer
    >>> X, y = make_blobs(2000, centers=[(-2, 0), (2, 0)], random_state=0)
    >>> noisy = NoisyLabelTransformer(0, false_negative_rate=0.4, random_state=0).fit_transform(y)
    >>> model = DenoisedClassifierCV(LogisticRegression(), random_state=0).fit(X, noisy)
    >>> model.false_positive_rate_.round(1), model.false_negative_rate_.round(1)
    (array([0.]), array([0.4]))
    """

    _parameter_constraints: dict = {
        "estimator": [HasMethods(["fit", "decision_function"]), HasMethods(["fit", "predict_proba"]), None],
        "cv": [Interval(Integral, 2, None, closed="left"), HasMethods("split"), HasMethods("__iter__")],
        "noise": [StrOptions({"auto", "symmetric", "asymmetric"}), dict],
        "threshold": [Interval(Real, 0, 1, closed="neither"), StrOptions({"f1"})],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        cv: Any = 5,
        noise: str | dict[str, Any] = "auto",
        threshold: float | str = 0.5,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: RandomState = None,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.noise = noise
        self.threshold = threshold
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @_fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the folds and the noise.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features, or whatever `estimator` takes.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels) or (n_samples,)
            A 0/1 matrix with NaN for unknown, or a vector of classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Whole numbers act as repeats of a row. Other weights are relative.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay in one fold.

        Returns
        -------
        self : object
        """
        names = _names(X, y)
        X, target = self._check_X(X, reset=True), read_target(y)
        check_consistent_length(X, target.matrix, groups)
        weight = _check_sample_weight(
            sample_weight, target.matrix, dtype=np.float64, ensure_non_negative=True
        )
        weight = target.usable_weight(weight)
        noise = self._check_noise(target)
        rng = make_rng(self.random_state)
        labels = np.nan_to_num(target.matrix) if target.kind == "multilabel" else target.classes[target.codes]
        # With the caller's own splits, the seeds must not depend on the number of rows.
        order = stratified_order(target.matrix, rng if isinstance(self.cv, Integral) else make_rng(0))
        folds = make_folds(
            self.cv, X, labels, weight, order, **({} if groups is None else {"groups": groups})
        )

        judged = judged_labels(target, folds)

        run = partial(
            cross_fit, X=X, folds=folds, seed=draw_seed(rng), n_jobs=self.n_jobs, verbose=self.verbose
        )
        estimate_from = partial(
            estimate_noise, given=judged, weight=as_counts(weight), kind=target.kind, noise=noise
        )
        sources, scores = self._fit_folds(X, target, weight, sample_weight is not None, run, estimate_from)
        limits = np.array([_finite_range(part[weight > 0]) for part in scores])
        scores = _fill(scores, limits)
        estimate = estimate_from(scores)
        unjudged = np.isnan(judged) & ~np.isnan(target.matrix)
        estimate.posterior[unjudged] = target.matrix[unjudged]

        self._sources, self._limits, self._noise_model = sources, limits, estimate.model
        self.classes_, self._kind = target.classes, target.kind
        self.threshold_ = self._threshold(estimate, scores, weight)
        self._store_noise(estimate, target)
        self._items, self._label_names = names
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the clean labels' logits, less the threshold's: a positive score predicts the label.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features.

        Returns
        -------
        scores : ndarray of shape (n_samples, n_outputs), or (n_samples,) for two classes
        """
        return self._logits(X) - logit(self.threshold_)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities of the *clean* labels.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features.

        Returns
        -------
        proba : ndarray of shape (n_samples, n_labels) or (n_samples, n_classes)
        """
        return probabilities(self._logits(X), self._kind)

    def predict(self, X: Any) -> np.ndarray:
        """Predict a 0/1 matrix, or a class for each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features.

        Returns
        -------
        y : ndarray of shape (n_samples, n_labels) or (n_samples,)
        """
        return decisions(self.decision_function(X), self._kind, self.classes_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy. A row of a label matrix is right if all its known labels are."""
        return known_accuracy(y, self.predict(X), sample_weight)

    def _check_X(self, X: Any, *, reset: bool) -> Any:
        if self.estimator is None:
            return validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=reset)
        # The estimator checks X itself, as only it knows what it takes: text, missing values, a kernel.
        if reset or getattr(X, "ndim", 2) > 1:
            validate_data(self, X, skip_check_array=True, reset=reset)
        return indexable(X)[0]

    def _check_noise(self, target: Target) -> Noise:
        if target.kind == "multiclass" and self.threshold not in (0.5, "f1"):
            raise ValueError(
                f"threshold={self.threshold} has no meaning for {len(target.classes)} classes, of which the "
                "likeliest is predicted. Leave it at 0.5."
            )
        if isinstance(self.noise, str):
            return self.noise
        return known_noise(self.noise, target.kind, target.matrix.shape[1])

    def _fit_folds(
        self,
        X: Any,
        target: Target,
        weight: np.ndarray,
        weighted: bool,
        run: Callable,
        estimate_from: Callable,
    ) -> tuple[list[list[Any]], np.ndarray]:
        """Each source's fold models, and held-out scores of shape (n_sources, n_samples, n_outputs)."""
        estimator, extra = self.estimator, []
        if estimator is None:
            extra.append(run(partial(fit_smoother, X, target.matrix, as_counts(weight)), name="Smoothing"))
            estimator = _corrected_net(estimate_from(extra[0][1][None], warn=False), target)
        main = run(
            partial(Trainer(estimator, X, target.kind, target.classes, as_counts(weight)).fit, target.matrix),
            name="Folds",
        )
        sources, scores = zip(main, *extra, strict=True)
        return list(sources), np.array(scores)

    def _threshold(self, estimate: Estimate, scores: np.ndarray, weight: np.ndarray) -> float:
        if not isinstance(self.threshold, str):
            return float(self.threshold)
        if self._kind == "multiclass":
            return 0.5
        return best_f1_threshold(estimate.model.logits(scores), estimate.posterior, weight)

    def _store_noise(self, estimate: Estimate, target: Target) -> None:
        self.false_positive_rate_, self.false_negative_rate_ = estimate.fp, estimate.fn
        self.transition_matrix_: np.ndarray | None = None
        if target.kind == "multilabel":
            self._given, self._suggested = (
                (target.matrix == 1).astype(np.int8),
                (estimate.posterior > 0.5).astype(np.int8),
            )
            self.label_error_proba_ = np.abs(target.matrix - estimate.posterior)
            return
        belief = estimate.posterior
        if isinstance(estimate.model, Transitions):
            self.transition_matrix_ = estimate.model.matrix
        else:
            self.transition_matrix_ = binary_transitions(estimate.fp[0], estimate.fn[0])
            belief = np.hstack([1 - belief, belief])
        self._given, self._suggested = target.codes, belief.argmax(axis=1)
        self.label_error_proba_ = 1 - belief[np.arange(len(belief)), self._given]
        self.label_error_proba_[np.isnan(target.matrix[:, 0])] = np.nan

    def _logits(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = self._check_X(X, reset=False)
        scores = np.array([mean_scores(models, X) for models in self._sources])
        logits = self._noise_model.logits(_fill(scores, self._limits))
        return logits[:, 0] if self._kind == "binary" else logits

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_noise_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(
            RobustMultiLabelNet() if self.estimator is None else self.estimator
        ).input_tags
        tags.classifier_tags.multi_label = True
        return tags


def _names(X: Any, y: Any) -> tuple[np.ndarray | None, np.ndarray | None]:
    """What the caller calls the rows and the label columns."""
    if isinstance(y, Votes):
        return y.items.copy(), y.classes.copy()
    rows = [data.index.to_numpy(copy=True) for data in (y, X) if isinstance(data, pd.DataFrame | pd.Series)]
    return rows[0] if rows else None, y.columns.to_numpy(copy=True) if isinstance(y, pd.DataFrame) else None


def _corrected_net(estimate: Estimate, target: Target) -> RobustMultiLabelNet:
    # Rounding keeps the last bits of the estimate from changing the course of the training.
    fp, fn = np.floor(1e4 * estimate.fp) / 1e4, np.floor(1e4 * estimate.fn) / 1e4
    net = RobustMultiLabelNet("corrected", input_dropout=0.4, alpha=8.0)
    if target.kind == "multiclass":
        return net.set_params(noise_rate=min(fn.mean(), 0.9 - 1 / len(fn)))
    return net.set_params(false_positive_rate=fp, false_negative_rate=fn)


def _finite_range(scores: np.ndarray) -> tuple[float, float]:
    finite = scores[np.isfinite(scores)]
    return (finite.min(), finite.max()) if finite.size else (-1.0, 1.0)


def _fill(scores: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Give a column that was constant in a fold the lowest or highest score of its source."""
    return np.where(np.isfinite(scores), scores, np.clip(scores, limits[:, :1, None], limits[:, 1:, None]))
