"""Train any classifier on votes."""

import warnings
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassifierMixin, MetaEstimatorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from .._progress import progress
from .._random import make_rng
from .._result import HoldsResult
from .._sklearn import HasMethods, Interval, _fit_context
from .._stored import Stored
from .._targets import encode_gold, require_two_classes, votes_for_rows
from ..aggregation._em import Ballots, class_shares, dawid_skene, most_likely, posterior
from ..aggregation._input import remember_votes, store_consensus, to_ballots
from ..aggregation._with_scores import weigh_votes_and_scores
from ..votes import Votes
from ._crowd_fit import (
    class_decision,
    class_proba,
    crowd_folds,
    fit_to_belief,
    for_tags,
    held_out_scores,
    tag_proba,
)
from ._folds import mean_by_row
from ._scorer import seeded


def _estimator_has(method: str) -> Callable[["CrowdClassifier"], bool]:
    return lambda self: self.estimator is None or hasattr(self.estimator, method)


class CrowdClassifier(MetaEstimatorMixin, ClassifierMixin, HoldsResult, Stored):
    """Learn the true classes, the annotators' errors and a classifier together.

    This is the EM method of :class:`~sklearn_noisyml.DawidSkene` with the classifier's opinion as each
    item's prior. The opinion is out-of-fold, so the classifier cannot repeat back the votes it memorised,
    and it is calibrated on the votes, so a poor classifier gets little say. The features thus act as
    one more annotator, who can check even an item's only vote and reveal confusions that the whole crowd
    shares. Votes on one item are taken to be slightly correlated. A last fit uses all items.

    Parameters
    ----------
    estimator : classifier, default=None
        Any classifier or pipeline with ``predict_proba`` or ``decision_function``; by default a logistic
        regression on standardised features. If it takes ``sample_weight`` it learns from the
        probabilities of the classes, and otherwise from the likeliest. For multi-label votes it gets a
        0/1 matrix, one-vs-rest if needed. Precomputed kernels are not supported.
    cv : int, splitter or iterable of splits, default=5
        The folds, which must hold out every item. An int gives folds that are stratified by the
        consensus, or :class:`~sklearn.model_selection.GroupKFold` if :meth:`fit` gets ``groups``.
    max_iter : int, default=10
        The most rounds, each of one fit a fold. Reaching it gives a ``ConvergenceWarning``.
    tol : float, default=0.005
        Stop when a round raises the log-likelihood of an item's votes by less than this, on average.
    n_jobs : int, default=None
        The number of folds to fit in parallel. -1 uses all processors.
    verbose : bool, default=False
        Show a progress bar.
    random_state : int, RandomState instance or None, default=None
        Seeds every ``random_state`` of the estimator that is None. Nothing else is random.

    Attributes
    ----------
    estimator_ : classifier
        The estimator, fitted on all items that have votes or gold.
    labels_ : ndarray of shape (n_items,) or (n_items, n_tags)
        The consensus of the votes and the features. Items with no votes are labelled from the features.
    label_proba_ : ndarray of shape (n_items, n_classes) or (n_items, n_tags)
        The probability of each class or tag.
    confusion_matrices_ : ndarray of shape (n_annotators, n_classes, n_classes)
        The chance of each vote (column) given the true class (row). For multi-label votes the shape is
        (n_annotators, n_tags, 2, 2).
    classes_ : ndarray of shape (n_classes,)
        The classes of the votes and of the gold, or the tags.
    annotators_ : ndarray of shape (n_annotators,)
        The names of the annotators.
    n_iter_ : int
        The number of rounds run.
    n_features_in_ : int
        The number of features seen in :meth:`fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had string column names.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_noisyml import CrowdClassifier
    >>> from sklearn_noisyml.datasets import make_votes
    >>> X, y = load_iris(return_X_y=True)
    >>> votes = make_votes(y, error_rates=[0.1, 0.3, 0.5], votes_per_item=1, random_state=0)
    >>> model = CrowdClassifier().fit(X, votes)
    >>> bool((model.labels_ == y).mean() > (votes == y).mean() + 0.1)
    True
    """

    _parameter_constraints: dict = {
        "estimator": [HasMethods(["fit", "predict_proba"]), HasMethods(["fit", "decision_function"]), None],
        "cv": ["cv_object"],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
    }
    classes_: np.ndarray
    label_proba_: np.ndarray

    def __init__(
        self,
        estimator: Any = None,
        *,
        cv: Any = 5,
        max_iter: int = 10,
        tol: float = 0.005,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @_fit_context(prefer_skip_nested_validation=False)
    def fit(
        self,
        X: Any,
        y: Votes | ArrayLike,
        sample_weight: ArrayLike | None = None,
        gold: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the consensus, the annotators and the classifier.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_items, n_features)
            The features, or whatever the estimator takes, such as a list of texts.
        y : Votes or array-like of shape (n_items,)
            The votes, in the order of the rows of X. A vector is one annotator.
        sample_weight : array-like of shape (n_items,), default=None
            How many times each item counts.
        gold : array-like of shape (n_items,), default=None
            The true class of each item, None or NaN where unknown. It is never overruled. For
            multi-label votes, one set of tags an item, or a 0/1 matrix with NaN where unknown.
        groups : array-like of shape (n_items,), default=None
            Items of one group stay in one fold.

        Returns
        -------
        self
            The fitted estimator.
        """
        given, X = X, self._check_features(X, reset=True)
        votes, weight = votes_for_rows(given, y, sample_weight, allow_table=False)
        votes, known = encode_gold(votes, gold)
        require_two_classes(votes, known, weight)
        ballots = to_ballots(votes, known, weight)
        estimator = self._make_estimator(X, votes)
        classes = votes.classes if votes.ndim == 1 else None
        weight = weight * ballots.informed.all(axis=1)

        belief, confusion, self.n_iter_ = self._run_rounds(estimator, X, ballots, weight, classes, groups)
        self.estimator_ = fit_to_belief(estimator, X, np.flatnonzero(weight), belief, weight, classes)
        store_consensus(self, votes, belief, confusion)
        remember_votes(self, votes, ballots, self.label_proba_, has_features=True)
        return self

    def _check_features(self, X: Any, reset: bool) -> Any:
        """Leave frames and texts as they are, for the estimator to judge."""
        inputs = get_tags(self).input_tags
        if not hasattr(X, "columns") and (sparse.issparse(X) or not _holds_objects(X)):
            sparse_format = inputs.sparse and "csr"
            return validate_data(
                self, X, reset=reset, accept_sparse=sparse_format, ensure_all_finite=False, allow_nd=True
            )
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _make_estimator(self, X: Any, votes: Votes) -> Any:
        estimator = self.estimator
        if estimator is None:
            scaler = StandardScaler(with_mean=not sparse.issparse(X))
            estimator = make_pipeline(scaler, LogisticRegression(max_iter=1000))
        if get_tags(estimator).input_tags.pairwise:
            raise ValueError("CrowdClassifier takes no precomputed kernel. Give the estimator the features.")
        estimator = seeded(estimator, make_rng(self.random_state))
        return for_tags(estimator, len(votes.classes)) if votes.ndim == 2 else estimator

    def _run_rounds(
        self,
        estimator: Any,
        X: Any,
        ballots: Ballots,
        weight: np.ndarray,
        classes: np.ndarray | None,
        groups: Any,
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Score the items out of fold and weigh the scores against the votes, until that stops helping."""
        belief, confusion, _ = dawid_skene(ballots)
        folds = crowd_folds(5 if self.cv is None else self.cv, X, most_likely(belief), weight, groups)
        held_out, best = np.concatenate([test for _, test in folds]), -np.inf
        for n_iter in range(1, self.max_iter + 1):
            # The folds learn from the votes alone. A belief that held other folds' opinions would hand
            # each fold its own labels back, and the folds would talk each other into any labelling.
            target = (
                posterior(ballots, confusion, np.log(class_shares(ballots, belief))) if n_iter > 1 else belief
            )
            parts = Parallel(n_jobs=self.n_jobs, return_as="generator")(
                delayed(held_out_scores)(estimator, X, fold, target, weight, classes) for fold in folds
            )
            bar = progress(parts, verbose=self.verbose, description=f"Round {n_iter}", total=len(folds))
            scores = mean_by_row(held_out, np.concatenate(list(bar)))
            *estimate, likelihood = weigh_votes_and_scores(ballots, scores, belief)
            if likelihood > best:
                belief, confusion = estimate
            if likelihood <= best + self.tol:
                return belief, confusion, n_iter
            best = likelihood
        warnings.warn(
            f"CrowdClassifier did not converge in max_iter={self.max_iter} rounds. Raise max_iter or tol.",
            ConvergenceWarning,
            stacklevel=4,
        )
        return belief, confusion, self.max_iter

    def predict(self, X: Any) -> np.ndarray:
        """Predict the true classes.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_tags)
            The classes, or a 0/1 matrix after multi-label votes.
        """
        check_is_fitted(self, "estimator_")
        return self.estimator_.predict(self._check_features(X, reset=False))

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Give the estimator's probabilities of the true classes.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            One column for each of ``classes_``.
        """
        check_is_fitted(self, "estimator_")
        X = self._check_features(X, reset=False)
        if self._result.is_tags:
            return tag_proba(self.estimator_, X)
        return class_proba(self.estimator_, X, self.classes_)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """Give the estimator's decision values.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
            One column for each of ``classes_``. For two classes, a positive value favours the second.
        """
        check_is_fitted(self, "estimator_")
        X = self._check_features(X, reset=False)
        if not self._result.is_tags:
            decision = class_decision(self.estimator_, X, self.classes_)
            return decision[:, 1] - decision[:, 0] if len(self.classes_) == 2 else decision
        return self.estimator_.decision_function(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = get_tags(LogisticRegression() if self.estimator is None else self.estimator)
        for name in ("sparse", "allow_nan", "positive_only", "categorical", "string"):
            setattr(tags.input_tags, name, getattr(inner.input_tags, name))
        if inner.classifier_tags is not None:
            tags.classifier_tags.poor_score = inner.classifier_tags.poor_score
            tags.classifier_tags.multi_class = inner.classifier_tags.multi_class
        return tags


def _holds_objects(X: Any) -> bool:
    """Whether X holds texts, dicts or other things that are not plain numbers."""
    if isinstance(X, list | tuple):
        return len(X) > 0 and (isinstance(X[0], str | dict) or np.asarray(X[0]).dtype.kind in "OUS")
    return getattr(getattr(X, "dtype", None), "kind", "f") in "OUS"
