"""Estimators of the consensus that take no features."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._core import VoteMatrix, VoteModel, fit_core
from .._core._evidence import MAX_ITER, TOL
from .._core._ratings import RatingModel, fit_ratings, plain_mean
from .._core._vote_matrix import majority_belief
from .._fit import fit_context
from .._sklearn import Interval
from .._stored import Stored
from .._target import as_votes, match_ids, read_ratings, read_votes
from ..votes import Votes
from ..votes._encode import positions_in
from ._attributes import HoldsConsensus, labels_and_proba
from ._input import read_related, read_scores
from ._matrix import matrix_of, to_matrix
from ._new_votes import annotator_positions, matrix_like, votes_like
from ._ratings import gold_numbers, to_ratings


class _FromVotes(HoldsConsensus, Stored):
    _parameter_constraints: dict = {}

    def _fit(self, votes: Votes, gold: ArrayLike | None) -> None:
        raise NotImplementedError

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, votes: Votes | ArrayLike, *, gold: ArrayLike | None = None) -> Self:
        """Find the consensus.

        Parameters
        ----------
        votes : Votes or array-like of shape (n_items, n_annotators)
            Each annotator's label for each item. A table is converted with :class:`~sklearn_noisyml.Votes`.
        gold : array-like of shape (n_items,), default=None
            The labels that someone has checked, with None or NaN for the other items. They are taken as true.
            For multi-label votes, pass one set of tags per item, or a 0/1 matrix with NaN where unchecked.
            A Series is matched by its ids, and may hold only the checked ones; see :ref:`matching`.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._fit(as_votes(votes), gold)
        return self

    def fit_predict(self, votes: Votes | ArrayLike, *, gold: ArrayLike | None = None) -> np.ndarray:
        """Find the consensus and return it.

        Parameters
        ----------
        votes : Votes or array-like of shape (n_items, n_annotators)
            The votes.
        gold : array-like of shape (n_items,), default=None
            The labels that someone has checked, as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_items,) or (n_items, n_tags)
            The attribute ``labels_``.
        """
        return self.fit(votes, gold=gold).labels_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags


class MajorityVote(_FromVotes):
    """Give each item the class with the most votes.

    A *vote* is one annotator's label for one item. A tie goes to the first class in sort order. For
    multi-label votes, an item gets a tag if more than half of its votes include it. An item with no votes
    gets the commonest class. For ordered classes (``scale="ordinal"``) the result is the median vote, and for
    numbers (``scale="interval"``) the mean. Labels that someone has checked, called *gold*, can be passed to
    :meth:`fit` and take the place of the majority.

    Attributes
    ----------
    labels_ : ndarray of shape (n_items,) or (n_items, n_tags)
        The consensus, which is the label chosen for each item.
    label_proba_ : ndarray of shape (n_items, n_classes) or (n_items, n_tags)
        The share of each item's votes that each class or tag got.
    label_std_ : ndarray of shape (n_items,)
        Only for ratings. On an ordinal scale, the standard deviation of the votes. On an interval scale, the
        standard error of the mean; ``label_proba_``, ``confusion_matrices_`` and ``classes_`` are absent.
    confusion_matrices_ : ndarray of shape (n_annotators, n_classes, n_classes)
        For each annotator, the probability of each vote (column) given the consensus (row), smoothed as in
        :class:`DawidSkene`. For multi-label votes the shape is (n_annotators, n_tags, 2, 2).
    classes_ : ndarray of shape (n_classes,)
        The classes that occur in the votes or the gold. For multi-label votes, the tags.
    annotators_ : ndarray of shape (n_annotators,)
        The names of the annotators.

    See Also
    --------
    Consensus : Weighs each annotator by their skill, and estimates how likely each label is to be right.

    References
    ----------
    V. S. Sheng, F. Provost and P. G. Ipeirotis, "Get another label? Improving data quality and data mining
    using multiple, noisy labelers", KDD 2008.

    Examples
    --------
    >>> from sklearn_noisyml import MajorityVote
    >>> MajorityVote().fit_predict([["cat", "cat", "dog"], ["dog", None, "dog"]]).tolist()
    ['cat', 'dog']
    """

    def _fit(self, votes: Votes, gold: ArrayLike | None) -> None:
        if votes.scale == "interval":
            truth = read_ratings(votes, gold=gold).gold
            self._store_ratings(votes, truth, *plain_mean(to_ratings(votes), truth), is_posterior=False)
            return
        votes, matrix = _read(votes, gold)
        self._store_consensus(votes, matrix, majority_belief(matrix), is_posterior=False)
        if votes.scale == "ordinal":
            is_open = votes.answered & (matrix.gold[:, 0] < 0)
            self.labels_[is_open] = np.asarray(votes[is_open])
            self._result = replace(self._result, chosen=positions_in(votes.classes, self.labels_))


class DawidSkene(_FromVotes):
    """Estimate the true classes and each annotator's confusion matrix together.

    This is the EM method of Dawid and Skene (1979). It takes *votes*, the labels that several annotators gave
    to the same items. It differs from the implementation in the crowd-kit library in these ways:

    - Each annotator's confusion matrix is shrunk toward that of all annotators together, adjusted for this
      annotator's accuracy. So people with only a handful of votes do no harm.
    - While the matrices are being estimated, an item with only one or two votes stays close to those votes.
    - A labelling rule, which either votes for one fixed class or abstains, is judged by which items it votes
      on.
    - For ordered classes, the probability of an error depends on how far it is from the true class.
    - Labels that someone has checked, called *gold*, correct the result as in :class:`Consensus`.

    The model assumes that annotators make their errors independently, so on real data it is far too
    confident. If the probabilities matter, use :class:`Consensus`.

    Parameters
    ----------
    max_iter : int, default=1000
        The maximum number of iterations. Reaching it gives a ``ConvergenceWarning``.
    tol : float, default=1e-4
        Stop when an iteration changes the expected counts behind the confusion matrices by less than this
        share of the votes.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    labels_ : ndarray of shape (n_items,) or (n_items, n_tags)
        The likeliest true label of each item. An item with no votes gets the commonest class.
    label_proba_ : ndarray of shape (n_items, n_classes) or (n_items, n_tags)
        The probability of each class or tag.
    confusion_matrices_ : ndarray of shape (n_annotators, n_classes, n_classes)
        For each annotator, the probability of each vote (column) given the true class (row). An annotator
        about whom nothing is known gets the matrix of all annotators together. For multi-label votes the
        shape is (n_annotators, n_tags, 2, 2).
    classes_ : ndarray of shape (n_classes,)
        The classes that occur in the votes or the gold. For multi-label votes, the tags.
    annotators_ : ndarray of shape (n_annotators,)
        The names of the annotators.
    n_iter_ : int
        The number of iterations run.

    See Also
    --------
    Consensus : Also allows for errors that annotators share.

    References
    ----------
    A. P. Dawid and A. M. Skene, "Maximum likelihood estimation of observer error-rates using the EM
    algorithm", Applied Statistics 28(1), 1979.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_noisyml import DawidSkene
    >>> from sklearn_noisyml.datasets import make_votes
    >>> y = np.arange(300) % 3
    >>> votes = make_votes(y, error_rates=[0.05, 0.1, 0.6, 0.6, 0.6], random_state=0)
    >>> bool(np.mean(DawidSkene().fit_predict(votes) == y) > np.mean(np.asarray(votes) == y) + 0.05)
    True
    """

    _parameter_constraints: dict = {
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "verbose": ["verbose"],
    }

    def __init__(self, *, max_iter: int = MAX_ITER, tol: float = TOL, verbose: bool = False) -> None:
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose

    def _fit(self, votes: Votes, gold: ArrayLike | None) -> None:
        votes, matrix = _read(votes, gold)
        fit = fit_core(matrix, is_cautious=False, max_iter=self.max_iter, tol=self.tol, verbose=self.verbose)
        fit.warn_of_gold(stacklevel=4)
        if not fit.evidence.has_converged:
            warnings.warn(
                f"Dawid-Skene did not converge in {self.max_iter} iterations. Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=4,
            )
        self.n_iter_ = fit.evidence.n_iter
        self._store_consensus(votes, matrix, fit.belief, suspicion=fit.suspicion)


class Consensus(_FromVotes):
    """Find the true labels, with probabilities that allow for errors that annotators share.

    It takes *votes*, the labels that several annotators gave to the same items. It starts from
    :class:`DawidSkene`, but gives that model's evidence less weight, because real annotators tend to make the
    same mistakes. It combines the result with a vote count in which skilled annotators weigh more. One data
    set cannot show how many errors are shared, so the weight was fitted across many real data sets. On an
    easy task, or on simulated votes, the probabilities are therefore underconfident.

    Votes cannot reveal an error that everyone makes, but checked labels, called *gold*, can. From 100 checked
    items the model learns which annotators to believe on the other items, and how confident to be. You can
    draw the items to check at random, or pick them from the reports in :mod:`sklearn_noisyml.inspection`.

    The votes can be classes, sets of tags or :ref:`ratings <ratings>`. For numbers (``scale="interval"``),
    the consensus is a weighted mean of the votes, after each annotator's bias is subtracted.

    Parameters
    ----------
    related : list of lists of annotators, default=None
        Groups of annotators who may share errors, such as language models of one family. On an item that
        others vote on too, all the votes of a group together count as less than two independent votes. A
        group that holds every annotator changes nothing.

    Attributes
    ----------
    labels_ : ndarray of shape (n_items,) or (n_items, n_tags)
        The likeliest true label of each item. An item with no votes gets the commonest class.
    label_proba_ : ndarray of shape (n_items, n_classes) or (n_items, n_tags)
        The probability of each class or tag.
    label_std_ : ndarray of shape (n_items,)
        Only for ratings: the standard deviation of the true value. On an interval scale, ``label_proba_``,
        ``confusion_matrices_`` and ``classes_`` are absent.
    confusion_matrices_ : ndarray of shape (n_annotators, n_classes, n_classes)
        For each annotator, the probability of each vote (column) given the true class (row). For multi-label
        votes the shape is (n_annotators, n_tags, 2, 2).
    classes_ : ndarray of shape (n_classes,)
        The classes that occur in the votes or the gold. For multi-label votes, the tags.
    annotators_ : ndarray of shape (n_annotators,)
        The names of the annotators.
    n_iter_ : int
        The number of EM steps run.

    See Also
    --------
    DawidSkene : The classic model, in which all errors are independent.
    CrowdClassifier : This model together with a classifier on the items' features.
    sklearn_noisyml.inspection.annotator_report : Each annotator's estimated accuracy.
    sklearn_noisyml.labeling.suggest_votes : Which items need another vote, and from whom.

    References
    ----------
    A. P. Dawid and A. M. Skene, "Maximum likelihood estimation of observer error-rates using the EM
    algorithm", Applied Statistics 28(1), 1979.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_noisyml import Consensus
    >>> from sklearn_noisyml.datasets import make_votes
    >>> y = np.arange(300) % 3
    >>> votes = make_votes(y, error_rates=[0.05, 0.1, 0.6, 0.6, 0.6], random_state=0)
    >>> model = Consensus().fit(votes)
    >>> bool(np.mean(model.labels_ == y) > np.mean(np.asarray(votes) == y) + 0.05)
    True
    >>> model.predict([[2, None, 0, 0, None]])
    array([2])
    """

    _parameter_constraints: dict = {"related": ["array-like", None]}

    def __init__(self, related: Sequence[Collection] | None = None) -> None:
        self.related = related

    @fit_context(prefer_skip_nested_validation=True)
    def fit(
        self, votes: Votes | ArrayLike, *, gold: ArrayLike | None = None, proba: ArrayLike | None = None
    ) -> Self:
        """Find the consensus.

        Parameters
        ----------
        votes : Votes or array-like of shape (n_items, n_annotators)
            Each annotator's label for each item. A table is converted with :class:`~sklearn_noisyml.Votes`.
        gold : array-like of shape (n_items,), default=None
            The labels that someone has checked, with None or NaN for the other items. They are taken as true.
            For multi-label votes, pass one set of tags per item, or a 0/1 matrix with NaN where unchecked.
            A Series is matched by its ids, and may hold only the checked ones; see :ref:`matching`.
        proba : array-like of shape (n_items, n_classes) or (n_items, n_tags), default=None
            A classifier's probabilities, as further evidence. They must be held out: each row must come from
            a model that was not trained on that item. They need not be calibrated. Order the columns as in
            ``votes.classes``, or pass a DataFrame whose columns are named after the classes. It may name
            a class that nobody gave, and its rows are matched to the items by id. With one vote
            per item, the result is that of :class:`LabelDenoiser`.

        Returns
        -------
        self
            The fitted estimator.
        """
        voted = as_votes(votes)
        related = read_related(self.related, voted.annotators)
        if voted.scale == "interval":
            if proba is not None:
                raise ValueError(
                    "proba is for classes and tags, but these votes are numbers. To use a model's "
                    "predictions, add them to the votes as one more annotator."
                )
            return self._fit_ratings(voted, read_ratings(voted, gold=gold).gold, related)
        voted, proba, gold = match_ids(votes=voted, proba=proba, gold=gold)
        target = read_votes(voted, gold=gold, classes=getattr(proba, "columns", ()))
        votes = target.votes
        matrix = to_matrix(votes, target.gold_answers, target.weight)
        scores = [] if proba is None else [read_scores(proba, target)]
        fit = fit_core(matrix, scores, related=related)
        fit.warn_of_gold(stacklevel=3)
        self._model, self.n_iter_ = fit.model, fit.evidence.n_iter
        self._store_consensus(votes, matrix, fit.belief, has_features=bool(scores), **fit.facts)
        return self

    def _fit_ratings(self, votes: Votes, gold: np.ndarray, related: list[np.ndarray]) -> Self:
        fit = fit_ratings(to_ratings(votes), gold, len(votes.annotators), related)
        self._model, self.n_iter_ = fit.model, fit.n_iter
        self._store_ratings(votes, gold, fit.estimate, fit.std, bias=fit.bias, error=fit.error)
        return self

    def fit_predict(
        self, votes: Votes | ArrayLike, *, gold: ArrayLike | None = None, proba: ArrayLike | None = None
    ) -> np.ndarray:
        """Find the consensus and return it.

        Parameters
        ----------
        votes : Votes or array-like of shape (n_items, n_annotators)
            The votes.
        gold : array-like of shape (n_items,), default=None
            The labels that someone has checked, as in :meth:`fit`.
        proba : array-like of shape (n_items, n_classes) or (n_items, n_tags), default=None
            Held-out probabilities, as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_items,) or (n_items, n_tags)
            The attribute ``labels_``.
        """
        return self.fit(votes, gold=gold, proba=proba).labels_

    def predict(self, votes: Votes | ArrayLike) -> np.ndarray:
        """Give the consensus of new votes, using what the fit learnt about the annotators.

        Parameters
        ----------
        votes : Votes or array-like of shape (n_items, n_annotators)
            The new votes, which may use only the classes in ``classes_``. Annotators are matched to those of
            the fit by name, or by column position if the table has no column names. A new annotator is
            treated as a typical one.

        Returns
        -------
        ndarray of shape (n_items,) or (n_items, n_tags)
            The likeliest classes or tags, or on an interval scale the numbers.
        """
        votes = votes_like(votes, self._fitted_votes())
        if isinstance(self._model, VoteModel):
            return self._judge(self._model, votes)[0]
        if votes.scale != "interval":
            raise ValueError("The model was fitted on numbers: build the votes with scale='interval'.")
        ratings, position = (
            to_ratings(votes),
            annotator_positions(self.annotators_, votes.annotators.tolist()),
        )
        return self._model.estimate(ratings._replace(annotator=position[ratings.annotator])).mean

    def predict_proba(self, votes: Votes | ArrayLike) -> np.ndarray:
        """Give the probabilities of the true classes from new votes.

        Parameters
        ----------
        votes : Votes or array-like of shape (n_items, n_annotators)
            The votes, as in :meth:`predict`.

        Returns
        -------
        ndarray of shape (n_items, n_classes) or (n_items, n_tags)
            One column for each of ``classes_``.
        """
        votes = votes_like(votes, self._fitted_votes())
        if not isinstance(self._model, VoteModel):
            raise ValueError("Numbers on an interval scale have no probabilities. Use predict.")
        return self._judge(self._model, votes)[1]

    @cached_property
    def _model(self) -> VoteModel | RatingModel:
        """`fit` sets it. For a model of an earlier release, it is fitted anew from the stored votes."""
        votes = self._fitted_votes()
        related = read_related(self.related, votes.annotators)
        if votes.scale == "interval":
            return fit_ratings(
                to_ratings(votes), gold_numbers(self._result), len(votes.annotators), related
            ).model
        return fit_core(matrix_of(self._result), related=related).model

    def _fitted_votes(self) -> Votes:
        check_is_fitted(self)
        assert self._result.votes is not None
        return self._result.votes

    def _judge(self, model: VoteModel, votes: Votes) -> tuple[np.ndarray, np.ndarray]:
        belief = model.belief(matrix_like(votes, self._result))
        return labels_and_proba(self.classes_, belief, is_tags=self._result.is_tags)


def _read(votes: Votes, gold: ArrayLike | None) -> tuple[Votes, VoteMatrix]:
    target = read_votes(votes, gold=gold)
    return target.votes, to_matrix(target.votes, target.gold_answers, target.weight)
