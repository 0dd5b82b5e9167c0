"""Estimate the label noise from held-out scores, and train on the corrected labels."""

from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from scipy.special import logit
from sklearn.base import ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags

from .._crossfit import (
    Folding,
    Trainer,
    as_classifier,
    frozen_classes,
    scorable_labels,
)
from .._fit import fit_context
from .._random import RandomState, draw_seed, make_rng
from .._rows import as_counts
from .._sklearn import Interval, StrOptions
from .._target import (
    LabelTarget,
    decisions,
    known_accuracy,
    probabilities,
    stratified_order,
)
from ..noise._estimate import estimate_noise
from ..noise._forms import Noise
from ._cross_validating import CrossValidating, FitInput
from ._denoiser import Denoiser, denoise
from ._held_out import HeldOutScores, default_net, default_scores, estimator_scores, frozen_scores
from ._predictor import Calibrated, calibrate_ensemble, calibrate_tags, calibrate_temperature, refit
from ._thresholds import best_f1_threshold, best_f1_thresholds


class DenoisedClassifierCV(ClassifierMixin, CrossValidating, Denoiser):
    """Find the wrong labels, say how noisy they are, and train a classifier on the corrected ones.

    It cross-validates the classifier, so that each label is judged by models that were not trained on its
    row. From those predictions it estimates the noise rates, and the probability that each label is wrong.
    Where the features are numbers, or a pipeline makes them so, a kernel regression and a nearest-neighbours
    model predict too, so that a poor classifier does not spoil good labels.

    **Until someone checks some labels, it finds only the errors that the features reveal.** An error that a
    model can learn looks like the truth, so real labels are often far noisier than the estimate. Check 200
    random labels and pass them as `gold`. The rates then count such errors too, and the model uses the
    checked labels to correct other rows.

    Parameters
    ----------
    estimator : classifier, default=None
        Any classifier or pipeline, preferably one with ``predict_proba`` or ``decision_function``. If it
        cannot take several tags at once, it is fitted once per tag. A
        :class:`~sklearn.frozen.FrozenEstimator` must have been trained on other rows. It is only
        recalibrated, and no other model is consulted. None is a blend of :class:`RobustMultiLabelNet` with
        the corrected loss and a few simple models, on features that it scales itself.
    cv : int, splitter, iterable or None, default=5
        An integer gives shuffled, stratified folds, which keep each of the `groups` whole. Every row must be
        held out at least once. Copies of a row are held out together, unless you list the splits yourself.
    noise : {"auto", "symmetric", "missing"} or dict, default="auto"
        What to assume about the errors. With "symmetric", a tag is as often added as left out, and a wrong
        class is equally likely to be any other. With "missing", tags are only left out. "auto" assumes
        neither, and estimates each rate. A dict gives known rates under the argument names
        of :class:`NoisyLabelTransformer`.
    threshold : float in (0, 1), "f1" or "macro_f1", default=0.5
        The probability above which a tag is predicted. "f1" maximises the expected clean micro-F1, and
        "macro_f1" each tag's own F1; both calibrate each tag's probability by itself. With three or more
        classes, the likeliest is predicted.
    refit : bool, default=True
        Whether to train `estimator` on the corrected labels, and predict with that. If False, `estimator`
        alone judges the labels, and its copies from the folds are recalibrated and make the predictions.
    n_jobs : int, default=None
        How many folds are fitted at once. It does not change the result.
    verbose : bool, default=False
        Whether to show a progress bar.
    random_state : int, RandomState instance or None, default=None
        Seeds the folds, and any `random_state` of `estimator` that is None.

    Attributes
    ----------
    estimator_ : classifier
        A copy of `estimator`, trained on the corrected labels; rows whose class stays in doubt are left out.
        If it cannot take the classes' names, as XGBoost cannot, it predicts their positions in `classes_`.
        For tags it may hold one copy per tag in `estimators_`. With the default `estimator` it is the network
        alone, though the whole blend makes the predictions. It exists only if `refit` is True.
    classes_ : ndarray of shape (n_classes,) or (n_labels,)
        The classes of y and of the gold, or the column numbers of a label matrix.
    labels_ : ndarray of the shape of y
        The likeliest true labels.
    label_proba_ : ndarray of shape (n_samples, n_classes) or (n_samples, n_labels)
        The probability of each class or tag, given the features, the label and the gold.
    label_error_proba_ : ndarray of the shape of y
        The chance that each given label is wrong, so its mean is the share of wrong labels. It is NaN where
        the label is unknown, and 0 or 1 where there is gold.
    false_positive_rate_, false_negative_rate_ : ndarray of shape (n_labels,)
        How often a label is wrongly given, and wrongly left out. There is one entry per tag, or one per class
        against all the others. Two classes have a single entry.
    transition_matrix_ : ndarray of shape (n_classes, n_classes) or None
        For a vector of classes, P(given class | true class), with a row for each true class.
    threshold_ : float, or ndarray of shape (n_labels,) for "macro_f1"
        The threshold in use.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had names.

    See Also
    --------
    LabelDenoiser : The same estimate from ready-made probabilities.
    CrowdClassifier : For several votes per item.
    sklearn_noisyml.labeling.suggest_checks : The labels to check next.

    References
    ----------
    Patrini, Rozza, Menon, Nock and Qu (2017). Making deep neural networks robust to label noise: a loss
    correction approach. CVPR.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn_noisyml import DenoisedClassifierCV, NoisyLabelTransformer
    >>> X, y = make_blobs(2000, centers=[(-2, 0), (2, 0)], random_state=0)
    >>> noisy = NoisyLabelTransformer(false_negative_rate=0.4, random_state=0).fit_transform(y)
    >>> model = DenoisedClassifierCV(LogisticRegression(), random_state=0).fit(X, noisy)
    >>> model.false_positive_rate_.round(1), model.false_negative_rate_.round(1)
    (array([0.]), array([0.4]))
    """

    _default_dtype = np.float32
    _parameter_constraints: dict = {
        **CrossValidating._parameter_constraints,
        **Denoiser._parameter_constraints,
        "threshold": [Interval(Real, 0, 1, closed="neither"), StrOptions({"f1", "macro_f1"})],
        "refit": ["boolean"],
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        cv: Any = 5,
        noise: str | dict[str, Any] = "auto",
        threshold: float | str = 0.5,
        refit: bool = True,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: RandomState = None,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.noise = noise
        self.threshold = threshold
        self.refit = refit
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @fit_context(prefer_skip_nested_validation=False)
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        gold: Any = None,
        groups: Any = None,
        **params: Any,
    ) -> Self:
        """Score the labels out of fold, correct them, and train on them.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features, or whatever `estimator` takes.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels) or (n_samples,)
            A 0/1 matrix with NaN for unknown and at most 100 million entries, or a vector of classes with
            None or NaN for unknown. Unknown labels are filled in from the features, in `labels_`. Of
            :class:`Votes`, each item's majority is its label; :class:`CrowdClassifier` weighs every vote.
        sample_weight : array-like of shape (n_samples,), default=None
            Whole numbers act as repeats of a row. Other weights are relative.
        gold : array-like of the shape of y, default=None
            The labels that someone has checked, whether they were right or wrong; None or NaN elsewhere. They
            are never overruled. They may be picked at random or from the reports. A Series is matched
            by its ids, and may hold only the checked ones; see :ref:`matching`.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay in one fold.
        **params : dict
            Passed to the estimator's `fit`, or routed if metadata routing is on.

        Returns
        -------
        self : object
        """
        data = self._read_input(X, y, sample_weight, gold, groups, params)
        target = data.target
        noise = self._read_noise(target)
        self._check_threshold(target)
        weight = as_counts(target.usable_weight())
        trainer = Trainer(
            self.estimator, data.X, weight, data.estimator_params, kind=target.kind, classes=target.classes
        )
        folding = None if self._is_frozen else self._stratified_folding(data, weight)

        held_out, scorable = self._score_held_out(trainer, target, noise, folding)
        features = held_out.features(trainer) if target.has_gold else None
        estimate = denoise(held_out.scores, scorable, features, target, weight, noise)
        self._store_estimate(estimate, target, weight)

        calibrated = self._refit(trainer, estimate.posterior, target.overwritten.matrix, folding)
        if calibrated is None:
            calibrated = calibrate_ensemble(held_out, trainer, estimate, folding, has_gold=target.has_gold)
        self._predictor = calibrated.predictor
        self._kind = target.kind
        self.threshold_ = self._threshold(calibrated, estimate.posterior, weight)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the logits of the true labels, shifted so that a positive one predicts the label.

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
        """Return the accuracy on the known labels. A row of tags is right if all its known ones are."""
        predicted = self.predict(X)
        return known_accuracy(y, predicted, sample_weight, X=X, tags=self._result.classes)

    def _default_estimator(self) -> Any:
        return default_net()

    def _read_target(self, y: Any, **arguments: Any) -> LabelTarget:
        return self._read_labels(y, classes=frozen_classes(self.estimator), **arguments)

    def _check_threshold(self, target: LabelTarget) -> None:
        if target.kind == "multiclass" and self.threshold not in (0.5, "f1"):
            raise ValueError(
                f"threshold={self.threshold!r} has no meaning for {len(target.classes)} classes, of which "
                "the likeliest is predicted. Leave it at 0.5."
            )

    def _stratified_folding(self, data: FitInput[LabelTarget], weight: np.ndarray) -> Folding:
        rng = make_rng(self.random_state)
        # With the caller's own splits, the seeds must not depend on the number of rows.
        shuffler = rng if isinstance(self.cv, Integral | None) else make_rng(0)
        order = stratified_order(data.target.overwritten.matrix, shuffler)
        return self._make_folding(data, weight, order, draw_seed(rng))

    def _score_held_out(
        self, trainer: Trainer, target: LabelTarget, noise: Noise, folding: Folding | None
    ) -> tuple[HeldOutScores, LabelTarget]:
        """The held-out scores, and the given labels without those of which the scores say nothing."""
        if folding is None:
            return frozen_scores(trainer), target
        labels = target.overwritten.matrix
        scorable = target.without(np.isnan(scorable_labels(labels, target.kind, folding.folds)))
        if self.estimator is not None:
            return estimator_scores(trainer, labels, folding, alone=not self.refit), scorable
        estimate_from = partial(
            estimate_noise, given=scorable, weight=trainer.weight, noise=noise, warn=False
        )
        return default_scores(trainer, labels, folding, estimate_from), scorable

    def _refit(
        self, trainer: Trainer, belief: np.ndarray, given: np.ndarray, folding: Folding | None
    ) -> Calibrated | None:
        """Set `estimator_`. Returns it as a predictor, unless the folds' models are to predict."""
        self.__dict__.pop("estimator_", None)  # left by an earlier fit
        if not self.refit:
            return None
        if folding is None:
            self.estimator_ = self.estimator
            return None
        if self.estimator is None:
            scaler = "passthrough" if issparse(trainer.X) else StandardScaler()
            trainer = replace(trainer, estimator=Pipeline([("scale", scaler), ("net", default_net())]))
        fit = partial(refit, trainer, belief, given)
        scorer = fit(np.flatnonzero(trainer.weight), folding.seed)
        self.estimator_ = as_classifier(scorer, trainer.estimator, trainer.classes)
        if self.estimator is None:
            return None
        # Each tag's own curve would move its decisions, so only a search for thresholds gets one.
        by_tag = trainer.kind == "multilabel" and isinstance(self.threshold, str)
        return (calibrate_tags if by_tag else calibrate_temperature)(scorer, fit, trainer, belief, folding)

    def _threshold(self, calibrated: Calibrated, belief: np.ndarray, weight: np.ndarray) -> Any:
        if not isinstance(self.threshold, str):
            return float(self.threshold)
        if self._kind == "multiclass":
            return 0.5
        best = best_f1_threshold if self.threshold == "f1" else best_f1_thresholds
        return best(calibrated.logits, belief[calibrated.rows], weight[calibrated.rows])

    def _logits(self, X: Any) -> np.ndarray:
        X = self._read_new_rows(X)
        logits = self._predictor.logits(X)
        return logits[:, 0] if self._kind == "binary" else logits

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
