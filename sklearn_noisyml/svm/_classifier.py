"""The estimator: it validates, calls the solvers and stores the results."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core import VoteMatrix, most_likely
from .._fit import fit_context
from .._result import HoldsResult
from .._rows import as_counts, distinct_rows
from .._sklearn import Interval, StrOptions
from .._stored import Stored
from .._target import ClassTarget, check_vote_table, known_accuracy, read_votes
from .._tensors import from_tensor
from ..aggregation._attributes import remember_votes
from ..aggregation._matrix import to_matrix
from ..votes import Votes
from ..votes._encode import listing
from . import _kernels
from ._dispatch import Dispatcher
from ._gram import KernelGram, RbfGram, StoredGram
from ._kernels import KernelOnRows
from ._penalties import expected_penalties, paper_penalties
from ._reference import reference_belief
from ._ridge import TunedRidge

_MAX_KERNEL_ROWS = 20_000
_FEW_FEATURES = 128  # up to here, the RBF kernel is cheaper to compute again than to store


class MultiLabelerOvASVC(ClassifierMixin, HoldsResult, Stored):
    """One-against-all support vector classifier that learns from many annotators and ranks them.

    The method is that of Peluffo-Ordóñez et al. (ESANN 2014). The annotators' labels for an item, their
    *votes*, are first combined into one *reference label*. One SVM per class is then trained on the reference
    labels. It minimises (α/2)‖w‖² + (1/2m) Σ max(0, 1 − y·e)² over the m items, where e is an item's decision
    value, and y is +1 if its reference label is that class and −1 otherwise. Finally each annotator gets a
    *penalty*, which grows with how often their votes are wrong, above all where the fitted model is sure.

    Labels that someone has checked, called *gold*, can be passed to :meth:`fit` and are taken as true.

    Parameters
    ----------
    alpha : "auto" or float, default="auto"
        The strength of regularisation, which corresponds to ``LinearSVC(C=1 / (2 * alpha * m))``. "auto"
        chooses the value whose leave-one-out predictions agree best with the reference labels. On large data
        it makes that choice on a sample of the items.
    kernel : {"linear", "rbf", "poly", "sigmoid", "laplacian", "cosine", "precomputed"} or callable, \
default="linear"
        A callable takes two matrices and gives their kernel matrix, as in :class:`~sklearn.svm.SVC`.
        Kernels other than "linear" take at most 20,000 items. If the kernel matrix is not positive
        semi-definite, its negative eigenvalues are set to zero, with a ``ConvergenceWarning``. With more than
        3,000 items such a matrix raises an error instead, though the test that is used there can miss
        eigenvalues just below zero.
    gamma : {"scale", "auto"} or float, default="scale"
        The kernel coefficient, as in :class:`~sklearn.svm.SVC`.
    degree : int, default=3
        The degree of the "poly" kernel.
    coef0 : float, default=0.0
        The constant term of the "poly" and "sigmoid" kernels.
    fit_intercept : bool, default=True
        Whether to add a constant feature of 1, which is regularised like the others.
    reference : {"consensus", "dawid_skene", "majority"}, default="consensus"
        How the votes become reference labels. "consensus" uses :class:`Consensus`, which also gets evidence
        from the features: the held-out predictions of a ridge regression with the same kernel. If no item has
        two votes, it keeps the votes as they are. "dawid_skene" uses :class:`DawidSkene`. "majority" takes
        the commonest vote, and computes the penalties, as the paper does.
    solver : {"auto", "quadprog", "newton"}, default="auto"
        Both solvers reach the same optimum. "quadprog" solves the dual problem as the paper does. It takes
        cubic time, and at most 5,000 items. "auto" uses "quadprog" for up to 500 items, and "newton" for
        more. If the answer of "quadprog" fails the optimality (KKT) conditions, "newton" takes over, with a
        ``ConvergenceWarning`` if you asked for "quadprog" by name. With a linear kernel and more than 200
        features, "newton" first tries conjugate gradients.
    class_weight : dict or "balanced", default=None
        Multiplies the loss of each item by the weight of its reference label, in every class's problem.
    tol : float, default=1e-6
        The accuracy to reach, in units of the decision values.
    max_iter : int, default=200
        The maximum number of steps of "newton". Reaching it gives a ``ConvergenceWarning``.
    n_jobs : int, default=None
        The number of parallel jobs, among which the classes are divided. -1 uses all processors.
    verbose : bool, default=False
        Show progress bars.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes that occur in the votes or the gold. They are sorted, even if the votes are on an ordinal
        scale with another order.
    annotators_ : ndarray of shape (n_annotators,)
        The names of the annotators.
    alpha_ : float
        The strength of regularisation in use.
    annotator_class_penalties_ : ndarray of shape (n_classes, n_annotators)
        Each annotator's penalty for each class: the expected share of their votes that are wrong about it,
        in which an item weighs the more, the wider its margin is. With ``reference="majority"`` it is the
        paper's mean of max(0, 1 − v·e − ξ). There v is +1 for a vote for that class and −1 otherwise, and
        ξ = max(0, 1 − y·e) is the slack of the reference label. A vote counts only if its item has another
        vote or gold to compare it with. An annotator who has no such vote gets NaN.
    annotator_penalties_ : ndarray of shape (n_annotators,)
        Each annotator's penalty, averaged over the classes. Lower is better.
    reference_labels_ : ndarray of shape (n_items,)
        The labels that the model was trained on. Items with neither votes nor gold are left out of
        training, and get the model's prediction.
    labels_ : ndarray of shape (n_items,)
        The estimated true class of each training item: its gold if it has any, and otherwise, as in the
        paper, the class with the largest decision value.
    coef_ : ndarray of shape (n_classes, n_features), or (1, n_features) for two classes
        The weights. Only for the linear kernel.
    dual_coef_ : ndarray of shape (n_classes, n_support), or (1, n_support) for two classes
        The weight of each support vector's kernel values. Absent for the linear kernel.
    support_ : ndarray of shape (n_support,)
        The rows of X that are support vectors. Absent for the linear kernel.
    support_vectors_ : ndarray or sparse matrix of shape (n_support, n_features)
        The support vectors. Absent for a linear or precomputed kernel.
    intercept_ : ndarray of shape (n_classes,), or (1,) for two classes
        The constant terms.
    solver_ : str
        The solver that gave the answer.
    n_iter_ : int
        The largest number of iterations that any class needed.
    n_features_in_ : int
        The number of features seen in :meth:`fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had string column names.

    See Also
    --------
    CrowdClassifier : Trains any classifier on votes, and uses its predictions to correct them.
    sklearn.svm.LinearSVC : The same objective, for one label per item.

    References
    ----------
    Peluffo-Ordóñez, Murillo-Rendón, Arias-Londoño and Castellanos-Domínguez, "A multi-class extension for
    multi-labeler support vector machines", ESANN 2014.

    Keerthi and DeCoste, "A modified finite Newton method for fast solution of large scale linear SVMs",
    JMLR 6, 2005.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_noisyml import MultiLabelerOvASVC
    >>> from sklearn_noisyml.datasets import make_votes
    >>> X, y = load_iris(return_X_y=True)
    >>> votes = make_votes(y, error_rates=[0.3, 0.05, 0.5, 0.15], random_state=0)
    >>> model = MultiLabelerOvASVC().fit(X, votes)
    >>> model.annotator_penalties_.argsort()
    array([1, 3, 0, 2])
    """

    _parameter_constraints: dict = {
        "alpha": [StrOptions({"auto"}), Interval(Real, 0, None, closed="neither")],
        "kernel": [
            StrOptions({"linear", "rbf", "poly", "sigmoid", "laplacian", "cosine", "precomputed"}),
            callable,
        ],
        "gamma": [StrOptions({"scale", "auto"}), Interval(Real, 0, None, closed="neither")],
        "degree": [Interval(Integral, 1, None, closed="left")],
        "coef0": [Interval(Real, None, None, closed="neither")],
        "fit_intercept": ["boolean"],
        "reference": [StrOptions({"consensus", "dawid_skene", "majority"})],
        "solver": [StrOptions({"auto", "quadprog", "newton"})],
        "class_weight": [dict, StrOptions({"balanced"}), None],
        "tol": [Interval(Real, 0, None, closed="neither")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    }
    classes_: np.ndarray

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        kernel: str | Callable = "linear",
        gamma: str | float = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        fit_intercept: bool = True,
        reference: str = "consensus",
        solver: str = "auto",
        class_weight: dict | str | None = None,
        tol: float = 1e-6,
        max_iter: int = 200,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.reference = reference
        self.solver = solver
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    @fit_context(prefer_skip_nested_validation=True)
    def fit(
        self,
        X: Any,
        y: Votes | ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        gold: ArrayLike | None = None,
    ) -> Self:
        """Fit the classifier and the penalties.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_items, n_features)
            The features, or the kernel matrix of shape (n_items, n_items) if it is precomputed.
        y : Votes or array-like of shape (n_items, n_annotators) or (n_items,)
            The votes, which are matched to the rows of X by id if both have ids, and otherwise by position;
            see :ref:`matching`. A vector is read as the votes of one annotator.
        sample_weight : array-like of shape (n_items,), default=None
            How many times each item counts.
        gold : array-like of shape (n_items,), default=None
            The labels that someone has checked, with None or NaN for the other items. They are taken as true.

        Returns
        -------
        self
            The fitted estimator.
        """
        X, votes, matrix = self._validate(X, y, sample_weight, gold)
        informed = matrix.informed[:, 0]
        weight = matrix.weight * informed
        kernel = self._kernel_on_rows(X, weight)
        belief, facts = reference_belief(self.reference, matrix, kernel, self.fit_intercept, self.verbose)
        # Scorers take a classifier's columns to be sorted, which the classes of an ordinal scale may not be.
        self.classes_, column = np.unique(votes.classes, return_inverse=True)
        reference = column[most_likely(belief)]
        decision = self._fit_one_vs_all(kernel, reference, weight)

        find_penalties = paper_penalties if self.reference == "majority" else expected_penalties
        penalties = find_penalties(votes, matrix, belief, decision[:, column])
        self.annotator_class_penalties_ = penalties[np.argsort(column)]
        self.annotator_penalties_ = self.annotator_class_penalties_.mean(axis=0)
        remember_votes(self, votes, matrix, belief, penalties=self.annotator_penalties_, **facts)
        predicted = decision.argmax(axis=1)
        self.reference_labels_ = self.classes_[np.where(informed, reference, predicted)]
        self.labels_ = self.classes_[np.where(matrix.gold[:, 0] >= 0, reference, predicted)]
        return self

    def _validate(self, X: Any, y: Any, sample_weight: Any, gold: Any) -> tuple[Any, Votes, VoteMatrix]:
        features = self._check_features(X, reset=True)
        check_vote_table(y, may_be_annotators=True)
        if isinstance(y, Votes) and y.scale == "interval":
            raise ValueError(
                "The SVM needs classes, not numbers. Use Consensus, or train any regressor on the votes."
            )
        target = read_votes(y, X=X, gold=gold, sample_weight=sample_weight)
        if not isinstance(target, ClassTarget):
            raise ValueError("The SVM needs one class per vote. For sets of tags, use CrowdClassifier.")
        target.require_two_voted_classes()
        X = features
        votes = target.votes
        known = target.gold_answers
        weight = as_counts(target.weight)
        if self.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel must be a square matrix, but X has shape {X.shape}.")
        n_rows = np.count_nonzero(weight * (votes.answered | (known[:, 0] >= 0)))
        if self.kernel != "linear" and n_rows > _MAX_KERNEL_ROWS:
            raise ValueError(
                f"The kernel matrix of {n_rows:,} items needs {8e-9 * n_rows**2:.1f} GB; the limit is "
                f"{_MAX_KERNEL_ROWS:,} items. Put sklearn.kernel_approximation.Nystroem before a linear SVM."
            )
        return X, votes, to_matrix(votes, known, weight)

    def _check_features(self, X: Any, reset: bool) -> Any:
        return validate_data(
            self,
            from_tensor(X),
            reset=reset,
            accept_sparse=self.kernel != "precomputed" and "csr",
            accept_large_sparse=self.kernel != "laplacian",
            dtype=np.float64,
        )

    def _class_weights(self, reference: np.ndarray, weight: np.ndarray) -> np.ndarray:
        if self.class_weight == "balanced":
            totals = np.bincount(reference, weight, minlength=len(self.classes_))
            return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
        given = self.class_weight if isinstance(self.class_weight, dict) else {}
        if (unknown := set(given) - set(self.classes_)) and not set(self.classes_) <= set(given):
            raise ValueError(
                f"class_weight names {listing(unknown)}, but the classes are {listing(self.classes_)}. "
                "Use those as its keys."
            )
        weights = np.array([given.get(label, 1) for label in self.classes_], dtype=float)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights[reference] @ weight > 0):
            raise ValueError(f"class_weight must be finite, not negative and not all zero, but is {given}.")
        return weights

    def _kernel_on_rows(self, X: Any, weight: np.ndarray) -> KernelOnRows:
        if self.kernel in ("linear", "precomputed"):
            return KernelOnRows(X, self.kernel, is_symmetric=self.kernel == "linear")
        self._gamma = _kernels.resolve_gamma(self.gamma, X, weight)
        return KernelOnRows(X, self._kernel(X), is_symmetric=not callable(self.kernel))

    def _fit_one_vs_all(self, kernel: KernelOnRows, reference: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Fit the model, and give its decision values on X with one column per class."""
        for name in ("coef_", "dual_coef_", "support_", "support_vectors_"):  # left by another kernel
            self.__dict__.pop(name, None)
        dispatcher = Dispatcher(
            int(np.count_nonzero(weight)), self.solver, self.tol, self.max_iter, self.n_jobs, self.verbose
        )
        class_weight, is_binary = self._class_weights(reference, weight), len(self.classes_) == 2
        if self.alpha == "auto":
            self.alpha_ = TunedRidge(kernel, reference, weight, class_weight, self.fit_intercept).alpha
        else:
            self.alpha_ = float(self.alpha)
        cost = weight * class_weight[reference] / (self.alpha_ * weight.sum())
        signs = np.where(reference == np.arange(is_binary, len(self.classes_))[:, None], 1.0, -1.0)
        try:
            if self.kernel == "linear":
                decision = self._fit_linear(dispatcher, kernel.X, signs, cost)
            else:
                decision = self._fit_kernel(dispatcher, kernel, signs, cost)
        except np.linalg.LinAlgError as error:
            raise ValueError(
                "The solver failed: the problem is too badly scaled, or the kernel is indefinite. "
                "Standardise the features or raise alpha."
            ) from error
        self.solver_, self.n_iter_ = dispatcher.solver, dispatcher.n_iter
        return np.hstack([-decision, decision]) if is_binary else decision

    def _fit_linear(self, dispatcher: Dispatcher, X: Any, signs: np.ndarray, cost: np.ndarray) -> np.ndarray:
        coef = dispatcher.linear(X, signs, cost, self.fit_intercept)
        self.coef_, self.intercept_ = coef[:, :-1].copy(), coef[:, -1].copy()
        return self._decide(X)

    def _fit_kernel(
        self, dispatcher: Dispatcher, kernel: KernelOnRows, signs: np.ndarray, cost: np.ndarray
    ) -> np.ndarray:
        X = kernel.X
        if self.kernel == "precomputed":
            rows, cost = np.flatnonzero(cost), cost[cost > 0]
        else:
            rows, cost = distinct_rows(X, signs.T, weight=cost)
        gram: KernelGram
        removed = np.empty((len(rows), 0))
        if isinstance(kernel.kernel, _kernels.DenseRbf) and X.shape[1] <= _FEW_FEATURES:
            gram = RbfGram(kernel.kernel, X[rows], float(self.fit_intercept))
        else:
            matrix = kernel.gram(rows)
            if not _kernels.is_always_definite(self.kernel, self.coef0):
                matrix, removed = _kernels.make_definite(matrix, ridge=1 / cost.max())
            matrix += self.fit_intercept
            gram = StoredGram(matrix)
        solved, fitted = dispatcher.kernel(gram, signs[:, rows], cost)

        # Without the removed eigenvectors, the kernel as it is gives the repaired kernel's decisions.
        coef = solved - solved @ removed @ removed.T
        support = np.flatnonzero(coef.any(axis=0))
        support = support[np.argsort(rows[support])]
        self.support_, self.dual_coef_ = rows[support], coef[:, support]
        self.intercept_ = self.fit_intercept * solved.sum(axis=1)
        if self.kernel != "precomputed":
            self.support_vectors_ = X[self.support_]
        decision = np.empty((X.shape[0], len(signs)))
        decision[rows] = fitted.T
        if len(others := np.setdiff1d(np.arange(X.shape[0]), rows)):
            decision[others] = self._decide(X[others])
        return decision

    def _kernel(self, X: Any) -> _kernels.Kernel:
        if callable(self.kernel):
            return self.kernel
        return _kernels.named_kernel(self.kernel, sparse.issparse(X), self._gamma, self.degree, self.coef0)

    def _decide(self, X: Any) -> np.ndarray:
        if self.kernel == "linear":
            return X @ self.coef_.T + self.intercept_
        if self.kernel == "precomputed":
            return X[:, self.support_] @ self.dual_coef_.T + self.intercept_
        vectors = self.support_vectors_
        if sparse.issparse(vectors) != sparse.issparse(X):
            X = sparse.csr_array(X) if sparse.issparse(vectors) else X.toarray()
        return _kernels.kernel_decision(self._kernel(X), X, vectors, self.dual_coef_) + self.intercept_

    def decision_function(self, X: Any) -> np.ndarray:
        """Give the decision value of each class against the rest.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features, or the kernel values with the training items if the kernel is precomputed.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
            For two classes, a positive value favours ``classes_[1]``.
        """
        check_is_fitted(self, "intercept_")
        decision = self._decide(self._check_features(X, reset=False))
        return decision[:, 0] if len(self.classes_) == 2 else decision

    def predict(self, X: Any) -> np.ndarray:
        """Give the class with the largest decision value.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features, as in :meth:`decision_function`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The classes.
        """
        decision = self.decision_function(X)
        return self.classes_[(decision > 0).astype(int) if decision.ndim == 1 else decision.argmax(axis=1)]

    def score(self, X: Any, y: Votes | ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give the share of the predictions that equal the majority of the votes.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.
        y : Votes or array-like of shape (n_samples, n_annotators) or (n_samples,)
            The votes, or the true classes.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each item counts.

        Returns
        -------
        float
            The accuracy.
        """
        is_table = not isinstance(y, Votes) and np.asarray(y).ndim == 2
        return known_accuracy(Votes(y) if is_table else y, self.predict(X), sample_weight, X=X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags
