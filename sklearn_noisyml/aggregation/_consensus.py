"""Estimators of the consensus that take no features."""

from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from .._result import HoldsResult
from .._sklearn import Interval, _fit_context
from .._stored import Stored
from .._targets import as_votes, encode_gold
from ..votes import Votes
from . import _em
from ._input import remember_votes, store_consensus, to_ballots


class _Consensus(HoldsResult, Stored):
    labels_: np.ndarray
    label_proba_: np.ndarray
    _is_posterior = True
    _parameter_constraints: dict = {}

    def _estimate(self, ballots: _em.Ballots) -> tuple[np.ndarray, np.ndarray]:
        """Give the belief about each item, and the confusion matrices."""
        raise NotImplementedError

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(self, votes: Votes | ArrayLike, *, gold: ArrayLike | None = None) -> Self:
        """Find the consensus.

        Parameters
        ----------
        votes : Votes or array-like of shape (n_items, n_annotators)
            The votes. A table is read as :class:`~sklearn_noisyml.Votes` reads it.
        gold : array-like of shape (n_items,), default=None
            The true class of each item, None or NaN where unknown. It is never overruled. For
            multi-label votes, one set of tags an item, or a 0/1 matrix with NaN where unknown.

        Returns
        -------
        self
            The fitted estimator.
        """
        votes, known = encode_gold(as_votes(votes), gold)
        ballots = to_ballots(votes, known, np.ones(len(votes)))
        store_consensus(self, votes, *self._estimate(ballots))
        remember_votes(self, votes, ballots, self.label_proba_, is_posterior=self._is_posterior)
        return self

    def fit_predict(self, votes: Votes | ArrayLike, *, gold: ArrayLike | None = None) -> np.ndarray:
        """Find the consensus and return it.

        Parameters
        ----------
        votes : Votes or array-like of shape (n_items, n_annotators)
            The votes.
        gold : array-like of shape (n_items,), default=None
            The true classes, as in :meth:`fit`.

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


class MajorityVote(_Consensus):
    """Give each item the class with the most votes.

    A tie goes to the first class in sort order, and a tied tag is left out. An item with no votes gets
    the commonest class.

    Attributes
    ----------
    labels_ : ndarray of shape (n_items,) or (n_items, n_tags)
        The consensus.
    label_proba_ : ndarray of shape (n_items, n_classes) or (n_items, n_tags)
        The share of each item's votes that each class or tag got.
    confusion_matrices_ : ndarray of shape (n_annotators, n_classes, n_classes)
        The chance of each vote (column) given the consensus (row), shrunk as in :class:`DawidSkene`.
        For multi-label votes the shape is (n_annotators, n_tags, 2, 2).
    classes_ : ndarray of shape (n_classes,)
        The classes of the votes and of the gold, or the tags.
    annotators_ : ndarray of shape (n_annotators,)
        The names of the annotators.

    Examples
    --------
    >>> from sklearn_noisyml import MajorityVote
    >>> MajorityVote().fit_predict([["cat", "cat", "dog"], ["dog", None, "dog"]]).tolist()
    ['cat', 'dog']
    """

    _is_posterior = False

    def _estimate(self, ballots: _em.Ballots) -> tuple[np.ndarray, np.ndarray]:
        shares = _em.vote_shares(ballots)
        winners = _em.most_likely(shares)[..., None] == np.arange(ballots.n_answers)
        counts = _em.count_confusions(ballots, winners, ballots.checked.astype(float))
        return shares, _em.shrink_confusions(counts)


class DawidSkene(_Consensus):
    """Estimate the true classes and each annotator's confusion matrix together.

    This is the EM method of Dawid and Skene (1979). Each confusion matrix is shrunk toward its
    annotator's overall accuracy, so people with a handful of votes do no harm. An item's only vote is no
    evidence about its annotator, unless the item has gold.

    Parameters
    ----------
    max_iter : int, default=1000
        The most iterations. Reaching it gives a ``ConvergenceWarning``.
    tol : float, default=1e-4
        Stop when an iteration moves the expected confusion counts by less than this share of the votes.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    labels_ : ndarray of shape (n_items,) or (n_items, n_tags)
        The consensus. An item with no votes gets the commonest class.
    label_proba_ : ndarray of shape (n_items, n_classes) or (n_items, n_tags)
        The probability of each class or tag.
    confusion_matrices_ : ndarray of shape (n_annotators, n_classes, n_classes)
        The chance of each vote (column) given the true class (row). Someone of whom nothing is known
        gets the crowd's. For multi-label votes the shape is (n_annotators, n_tags, 2, 2).
    classes_ : ndarray of shape (n_classes,)
        The classes of the votes and of the gold, or the tags.
    annotators_ : ndarray of shape (n_annotators,)
        The names of the annotators.
    n_iter_ : int
        The number of iterations run.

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

    def __init__(self, *, max_iter: int = _em.MAX_ITER, tol: float = _em.TOL, verbose: bool = False) -> None:
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose

    def _estimate(self, ballots: _em.Ballots) -> tuple[np.ndarray, np.ndarray]:
        belief, confusion, self.n_iter_ = _em.dawid_skene(
            ballots, max_iter=self.max_iter, tol=self.tol, verbose=self.verbose
        )
        return belief, confusion
