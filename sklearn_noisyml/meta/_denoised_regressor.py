"""Find the wrong numbers from held-out predictions, and train on the corrected ones."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from .._core._numbers import ERRORS, NumberBelief
from .._crossfit import (
    Fitter,
    check_regressor,
    tags_of,
)
from .._fit import fit_context
from .._random import RandomState, draw_seed, make_rng
from .._result import NumberResult
from .._rows import as_counts
from .._sklearn import _safe_indexing
from .._target import NumberTarget, read_numbers
from ._cross_validating import CrossValidating
from ._number_rounds import estimate_numbers


class DenoisedRegressorCV(RegressorMixin, CrossValidating):
    """Find the wrong numbers in a target, and train a regressor on the corrected ones.

    It predicts each number by models that did not see its row, and asks what explains the given number best:
    the usual scatter around that prediction, a slip by a power of ten or of the sign, or an unrelated number,
    as from a swapped row. The scatter may be skewed, and may grow with the number. Where the features are
    numbers, or a pipeline makes them so, a kernel smoother gives a second opinion.

    **Until someone checks some numbers, it finds only the errors that stand out from the scatter.** A small
    error, or one that all rows share, looks like the truth. Check 200 random numbers and pass them as `gold`,
    which then corrects the other rows too.

    Parameters
    ----------
    estimator : regressor, default=None
        Any regressor or pipeline. It is fitted twice per fold, and once more on all rows. None is
        :class:`~sklearn.ensemble.HistGradientBoostingRegressor`.
    cv : int, splitter, iterable or None, default=5
        An integer gives shuffled folds, or with `groups` whole groups. Every row must be held out at least
        once. Copies of a row are held out together, unless you list the splits yourself.
    n_jobs : int, default=None
        How many folds are fitted at once. It does not change the result.
    verbose : bool, default=False
        Whether to show a progress bar.
    random_state : int, RandomState instance or None, default=None
        Seeds the folds, and any `random_state` of `estimator` that is None.

    Attributes
    ----------
    estimator_ : regressor
        A copy of `estimator`, trained on the corrected numbers.
    labels_ : ndarray of shape (n_samples,)
        The corrected numbers. Each is exactly the given one, unless it has gold or is probably wrong. A slip
        is undone, and another wrong or missing number is replaced by its prediction.
    label_error_proba_ : ndarray of shape (n_samples,)
        The chance that each given number is wrong. It is NaN where the number is missing. Where there is gold
        it is 1 if the gold differs from the given number, by however little, and otherwise 0.
    label_std_ : ndarray of shape (n_samples,)
        How far each of `labels_` is expected to lie from the true number, as a root mean square. It is near 0
        for a number that is surely right.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had names.

    See Also
    --------
    DenoisedClassifierCV : The same for classes and tags.
    Consensus : For several numbers per item.
    sklearn_noisyml.inspection.label_error_report : The numbers that are likeliest to be wrong.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import RidgeCV
    >>> from sklearn_noisyml import DenoisedRegressorCV
    >>> X, y = load_diabetes(return_X_y=True)
    >>> y[0] *= 100
    >>> model = DenoisedRegressorCV(RidgeCV(), random_state=0).fit(X, y)
    >>> print(y[:3], model.labels_[:3])
    [15100.    75.   141.] [151.  75. 141.]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        cv: Any = 5,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: RandomState = None,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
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
        """Predict the numbers out of fold, correct them, and train on them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features, or whatever `estimator` takes.
        y : array-like of shape (n_samples,)
            The numbers; NaN or None where there is none. Rows without a number or gold are not trained on.
        sample_weight : array-like of shape (n_samples,), default=None
            Whole numbers act as repeats of a row. Other weights are relative.
        gold : array-like of shape (n_samples,), default=None
            The true numbers of the rows that someone has checked, whether y was right or wrong there; None or
            NaN elsewhere. They are never overruled. They may be picked at random or from the reports. A
            Series is matched by its ids, and may hold only the checked ones; see :ref:`matching`.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay in one fold.
        **params : dict
            Passed to the estimator's `fit`, or routed if metadata routing is on.

        Returns
        -------
        self : object
        """
        regressor = self._estimator_or_default()
        check_regressor(regressor)
        data = self._read_input(X, y, sample_weight, gold, groups, params)
        numbers = data.target
        weight = as_counts(numbers.usable_weight())
        fitter = Fitter(regressor, data.X, weight, data.estimator_params, merge=self.estimator is None)
        rng = make_rng(self.random_state)
        seed = draw_seed(rng)
        folding = self._make_folding(data, weight, rng.permutation(len(weight)), seed)

        belief = estimate_numbers(fitter, numbers, folding)
        self._store_belief(belief, numbers, weight)
        rows = np.flatnonzero(weight)
        self.estimator_ = fitter.fit_copy(rows, self.labels_[rows], weight[rows], make_rng(folding.seed))
        self._kernel_rows = rows if tags_of(fitter.estimator).input_tags.pairwise else None
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the true numbers.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features.

        Returns
        -------
        y : ndarray of shape (n_samples,)
        """
        X = self._read_new_rows(X)
        if self._kernel_rows is not None:
            X = _safe_indexing(X, self._kernel_rows, axis=1)
        return np.ravel(self.estimator_.predict(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R² on the rows that have a number."""
        predicted = self.predict(X)
        numbers = read_numbers(y, X=X, sample_weight=sample_weight)
        return float(r2_score(np.nan_to_num(numbers.given), predicted, sample_weight=numbers.usable_weight()))

    def _default_estimator(self) -> Any:
        return HistGradientBoostingRegressor()

    def _read_target(self, y: Any, **arguments: Any) -> NumberTarget:
        return read_numbers(y, **arguments)

    def _store_belief(self, belief: NumberBelief, numbers: NumberTarget, weight: np.ndarray) -> None:
        is_checked = numbers.is_checked
        suggested = belief.alternative()
        self.labels_ = np.where(belief.proba[:, 0] >= 0.5, numbers.given, suggested)
        self.labels_[is_checked] = numbers.gold[is_checked]
        self.label_std_ = np.where(is_checked, 0, belief.error_of(self.labels_))
        self._result = NumberResult(
            items=numbers.items,
            classes=ERRORS.copy(),
            is_tags=False,
            proba=belief.proba,
            gold=np.where(is_checked, 0, -1)[:, None],
            counted=weight > 0,
            given=np.where(np.isnan(numbers.given), -1, 0)[:, None],
            has_features=True,
            suspicion=belief.suspicion,
            estimate=self.labels_,
            std=self.label_std_,
            numbers=numbers.given,
            suggested=suggested,
        )
        self.label_error_proba_ = self._result.doubt[:, 0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = tags_of(self._estimator_or_default())
        tags.target_tags.positive_only = inner.target_tags.positive_only
        if inner.regressor_tags is not None:
            tags.regressor_tags.poor_score = inner.regressor_tags.poor_score
        return tags
