"""Train any classifier on votes."""

import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from .._core import Fit, VoteMatrix, fit_core, most_likely
from .._crossfit import (
    Folding,
    Trainer,
    as_classifier,
    fill,
    finite_range,
    fit_ensemble,
    fit_likeness,
    frozen_classes,
    frozen_scorer,
    hashed_order,
    scaled_features,
    tags_of,
)
from .._fit import fit_context
from .._random import draw_seed, make_rng
from .._rows import as_counts
from .._sklearn import Interval
from .._target import (
    ClassTarget,
    Kind,
    LabelTarget,
    by_answer,
    by_column,
    check_vote_table,
    known_accuracy,
    read_votes,
)
from ..aggregation._attributes import HoldsConsensus
from ..aggregation._input import read_related
from ..aggregation._matrix import to_matrix
from ..votes import Votes
from ._cross_validating import CrossValidating, FitInput
from ._default_logistic import default_logistic, with_best_penalty
from ._tag_names import TagNames


def _estimator_has(method: str) -> Callable[["CrowdClassifier"], bool]:
    return lambda self: self.estimator is None or hasattr(getattr(self, "estimator_", self.estimator), method)


class CrowdClassifier(ClassifierMixin, HoldsConsensus, CrossValidating):
    """Learn the true classes, the annotators' errors and a classifier together.

    This is the model of :class:`~sklearn_noisyml.Consensus`, with the classifier's prediction as each item's
    prior. The predictions are cross-validated, so the classifier cannot repeat votes that it has memorised.
    They are calibrated on the votes, so a poor classifier has little influence. Where the features are
    numbers, a kernel regression and a nearest-neighbours model predict too. The features thus act as one more
    annotator, who can check even an item's only vote. The classifier and the consensus are updated in turns,
    usually two to four times, and the classifier is then fitted on all items.

    Parameters
    ----------
    estimator : classifier, default=None
        Any classifier or pipeline with ``predict_proba`` or ``decision_function``; by default a logistic
        regression on standardised features, whose ``C`` is tuned on the votes. If it takes ``sample_weight``
        it learns from the probabilities of the classes, and otherwise from the likeliest. For multi-label
        votes it gets a 0/1 matrix, or is fitted once per tag. A :class:`~sklearn.frozen.FrozenEstimator` is
        used as it is, and must not have been trained on these items.
    related : list of lists of annotators, default=None
        Groups of annotators who may share errors, as in :class:`~sklearn_noisyml.Consensus`.
    cv : int, splitter or iterable of splits, default=5
        The folds, which must hold out every item. An int gives folds that are stratified by the
        consensus, and that keep each group whole if :meth:`fit` gets ``groups``. Copies of a row are held
        out together, unless you list the splits yourself.
    max_iter : int, default=10
        The maximum number of rounds. Each round fits the classifier once per fold. Reaching it gives a
        ``ConvergenceWarning``.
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
        The tags, or the classes that occur in the votes or the gold. Classes are sorted, even on an ordinal
        scale.
    annotators_ : ndarray of shape (n_annotators,)
        The names of the annotators.
    n_iter_ : int
        The number of rounds run.
    n_features_in_ : int
        The number of features seen in :meth:`fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had string column names.

    See Also
    --------
    Consensus : The same model without features, or with ready-made probabilities.
    MultiLabelerOvASVC : A faster linear or kernel classifier on votes.

    References
    ----------
    V. C. Raykar, S. Yu, L. H. Zhao, G. H. Valadez, C. Florin, L. Bogoni and L. Moy, "Learning from crowds",
    Journal of Machine Learning Research 11, 2010.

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
        **CrossValidating._parameter_constraints,
        "related": ["array-like", None],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        related: Sequence[Collection] | None = None,
        cv: Any = 5,
        max_iter: int = 10,
        tol: float = 0.005,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.related = related
        self.cv = cv
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @fit_context(prefer_skip_nested_validation=False)
    def fit(
        self,
        X: Any,
        y: Votes | ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        gold: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Fit the consensus, the annotators and the classifier.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_items, n_features)
            The features, or whatever the estimator takes, such as a list of texts.
        y : Votes or array-like of shape (n_items,)
            The votes, which are matched to the rows of X by id if both have ids, and otherwise by position;
            see :ref:`matching`. A vector is one annotator.
        sample_weight : array-like of shape (n_items,), default=None
            Whole numbers act as repeats of an item. Other weights are relative.
        gold : array-like of shape (n_items,), default=None
            The true class of each item, None or NaN where unknown. It is never overruled. For
            multi-label votes, one set of tags per item, or a 0/1 matrix with NaN where unknown. A Series is
            matched by its ids, and may hold only the checked ones.
        groups : array-like of shape (n_items,), default=None
            Items of one group stay in one fold.
        **params : dict
            Passed to the estimator's ``fit``, or routed if metadata routing is on.

        Returns
        -------
        self
            The fitted estimator.
        """
        data = self._read_input(X, y, sample_weight, gold, groups, params)
        votes = data.target.votes
        matrix = to_matrix(votes, data.target.gold_answers, as_counts(data.target.weight))
        weight = matrix.weight * matrix.informed.all(axis=1)
        kind: Kind = "multiclass" if votes.ndim == 1 else "multilabel"
        weigh = partial(fit_core, matrix, related=read_related(self.related, votes.annotators))

        if self._is_frozen:
            self._scorer = frozen_scorer(self.estimator, votes.classes, kind)
            self.estimator_ = self.estimator
            self.n_iter_ = 1
            fit = weigh(scores=[_as_logits(self._scorer.scores(data.X), kind)])
        else:
            belief = weigh().belief
            labels = most_likely(belief)
            strata = labels[:, 0] if kind == "multiclass" else labels
            seed = draw_seed(make_rng(self.random_state))
            folding = self._make_folding(data, weight, hashed_order(data.X, labels), seed, strata)
            trainer = self._make_trainer(data, weight, kind, belief, folding)
            fit, self.n_iter_ = self._run_rounds(trainer, folding, weigh, matrix, belief)
            self._scorer = trainer.fit(by_column(fit.belief, kind), np.flatnonzero(weight), seed)
            self.estimator_ = as_classifier(self._scorer, trainer.estimator, votes.classes)
        fit.warn_of_gold(stacklevel=3)
        self._store_consensus(votes, matrix, fit.belief, has_features=True, **fit.facts)
        if votes.scale == "ordinal":  # scorers take a classifier's columns to be sorted
            self.classes_ = np.sort(self.classes_)
            self.label_proba_ = self.label_proba_[:, self._columns]
        self._name_tags()
        return self

    def _default_estimator(self) -> Any:
        return LogisticRegression()

    def _read_target(self, y: Any, **arguments: Any) -> LabelTarget:
        check_vote_table(y, may_be_annotators=False)
        is_tags = isinstance(y, Votes) and y.ndim == 2
        target = read_votes(y, classes=() if is_tags else frozen_classes(self.estimator), **arguments)
        if isinstance(target, ClassTarget):
            target.require_two_voted_classes()
        return target

    def _make_trainer(
        self,
        data: FitInput[LabelTarget],
        weight: np.ndarray,
        kind: Kind,
        belief: np.ndarray,
        folding: Folding,
    ) -> Trainer:
        params = data.estimator_params
        trainer = Trainer(
            self.estimator, data.X, weight, params, kind=kind, classes=data.target.names, soft=True
        )
        if self.estimator is not None:
            return trainer
        trainer = replace(trainer, estimator=default_logistic(data.X), merge=True)
        return with_best_penalty(trainer, by_column(belief, kind), folding.folds)

    def _run_rounds(
        self, trainer: Trainer, folding: Folding, weigh: Callable, matrix: VoteMatrix, start: np.ndarray
    ) -> tuple[Fit, int]:
        """Score the items out of fold and weigh the scores against the votes, until that stops helping."""

        likeness = None

        def one_round(target: np.ndarray, number: int) -> Fit:
            nonlocal likeness
            fit_models = partial(fit_ensemble, trainer, by_column(target, trainer.kind), steady=True)
            ensembles, scores = folding.run(fit_models, trainer.X, f"Round {number}")
            if number == 1 and (matrix.gold >= 0).any():
                features = scaled_features(ensembles[0].scorer, trainer.X, trainer.weight)
                likeness = None if features is None else fit_likeness(features, matrix.weight)
            sources = [_as_logits(source, trainer.kind) for source in scores.swapaxes(0, 1)]
            return weigh(scores=sources, likeness=likeness)

        best = one_round(start, 1)
        for n_iter in range(2, self.max_iter + 1):
            # The folds learn from the votes alone. A belief that held other folds' opinions would hand
            # each fold its own labels back, and the folds would talk each other into any labelling.
            fit = one_round(best.model.belief(matrix), n_iter)
            gain = (fit.guessing.gain - best.guessing.gain) / matrix.voted_weight.sum()
            best = fit if gain > 0 else best
            if gain <= self.tol:
                return best, n_iter
        warnings.warn(
            f"CrowdClassifier did not converge in max_iter={self.max_iter} rounds. Raise max_iter or tol.",
            ConvergenceWarning,
            stacklevel=4,
        )
        return best, self.max_iter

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
        X = self._read_new_rows(X)
        return self._scorer.predict(X, self._result.classes)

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
        X = self._read_new_rows(X)
        return self._scorer.predict_proba(X)[:, self._columns]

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
        X = self._read_new_rows(X)
        decision = self._scorer.decision_function(X)[:, self._columns]
        return np.diff(decision)[:, 0] if len(self.classes_) == 2 and not self._result.is_tags else decision

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the known labels. Of votes, each item's majority is taken."""
        predicted = self.predict(X)
        return known_accuracy(y, predicted, sample_weight, X=X, tags=self._result.classes)

    def _name_tags(self) -> None:
        if hasattr(self, "_result") and self._result.is_tags:
            self.classes_ = self.classes_.view(TagNames)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {**state, "classes_": np.asarray(self.classes_)} if "classes_" in state else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._name_tags()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = tags_of(self._estimator_or_default())
        if inner.classifier_tags is not None:
            tags.classifier_tags.poor_score = inner.classifier_tags.poor_score
        return tags


def _as_logits(scores: np.ndarray, kind: Kind) -> np.ndarray:
    """Scores with one column per class or tag, in the shape of a belief."""
    return by_answer(fill(scores, finite_range(scores)), kind)
