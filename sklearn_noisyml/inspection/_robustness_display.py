"""A picture of how scores fall as training labels get worse."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..model_selection import robustness_curve
from ._display import VERBATIM, check_matplotlib, new_axes, verbatim_legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SCORE_TYPES = {"test": ["test"], "train": ["train"], "both": ["test", "train"]}


class RobustnessCurveDisplay:
    """An estimator's score against the rate of noise in its training labels.

    The line is the mean over the folds, and the band is one standard deviation to each side. To compare
    estimators, draw each on the same axes.

    Create it with :meth:`from_estimator`. It needs the extra ``plot``.

    Parameters
    ----------
    noise_rates : array-like of shape (n_rates,)
        The rates at which training labels were corrupted.
    train_scores : array-like of shape (n_rates, n_folds)
        The scores on the training folds.
    test_scores : array-like of shape (n_rates, n_folds)
        The scores on the test folds.
    score_name : str, default=None
        The label of the y-axis. By default ``"Score"``.
    name : str, default=None
        The estimator's name in the legend.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the plot.
    figure_ : matplotlib Figure
        The figure that holds the axes.
    lines_ : list of matplotlib Line2D
        The mean scores: of the test folds, of the training folds, or of both in that order.
    fill_between_ : list of matplotlib PolyCollection
        The band around each line.

    See Also
    --------
    sklearn_noisyml.model_selection.robustness_curve : The scores that are drawn.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklearn_noisyml.inspection import RobustnessCurveDisplay
    >>> X, y = load_iris(return_X_y=True)
    >>> first = RobustnessCurveDisplay.from_estimator(GaussianNB(), X, y, noise_rates=[0, 0.2, 0.4])
    >>> second = RobustnessCurveDisplay.from_estimator(
    ...     DecisionTreeClassifier(), X, y, noise_rates=[0, 0.2, 0.4], ax=first.ax_
    ... )
    >>> [name.get_text() for name in second.ax_.get_legend().get_texts()]
    ['GaussianNB', 'DecisionTreeClassifier']
    """

    def __init__(
        self,
        *,
        noise_rates: ArrayLike,
        train_scores: ArrayLike,
        test_scores: ArrayLike,
        score_name: str | None = None,
        name: str | None = None,
    ) -> None:
        self.noise_rates = noise_rates
        self.train_scores = train_scores
        self.test_scores = test_scores
        self.score_name = score_name
        self.name = name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        noise_rates: ArrayLike = (0.0, 0.1, 0.2, 0.3),
        scoring: str | Callable[..., float] | None = None,
        name: str | None = None,
        ax: "Axes | None" = None,
        score_type: str = "test",
        line_kw: Mapping[str, Any] | None = None,
        fill_between_kw: Mapping[str, Any] | None = None,
        **curve_params: Any,
    ) -> Self:
        """Compute an estimator's robustness curve, and plot it.

        Parameters
        ----------
        estimator : estimator
            The classifier. It is cloned for each rate and fold.
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
            The clean labels.
        noise_rates : array-like of shape (n_rates,), default=(0, 0.1, 0.2, 0.3)
            The rates at which to corrupt the training labels.
        scoring : str or callable, default=None
            The scorer. By default the estimator's ``score``.
        name : str, default=None
            The name in the legend. By default that of the estimator's class, or of a pipeline's last step.
        ax : matplotlib Axes, default=None
            Where to draw, such as another display's ``ax_``. By default on a new figure.
        score_type : {"test", "train", "both"}, default="test"
            Which scores to draw. Those of the training folds are dashed.
        line_kw : dict, default=None
            Properties of the lines, such as ``color``.
        fill_between_kw : dict, default=None
            Properties of the bands, such as ``alpha``.
        **curve_params : dict
            The other arguments of :func:`~sklearn_noisyml.model_selection.robustness_curve`, such as ``cv``,
            ``n_jobs`` and ``random_state``.

        Returns
        -------
        display : RobustnessCurveDisplay
            The display, already drawn.
        """
        check_matplotlib(cls.__name__)
        _check_score_type(score_type)
        train, test = robustness_curve(
            estimator, X, y, noise_rates=noise_rates, scoring=scoring, **curve_params
        )
        display = cls(
            noise_rates=noise_rates,
            train_scores=train,
            test_scores=test,
            score_name=_score_name(scoring),
            name=_estimator_name(estimator) if name is None else name,
        )
        return display.plot(ax, score_type=score_type, line_kw=line_kw, fill_between_kw=fill_between_kw)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        score_type: str = "test",
        line_kw: Mapping[str, Any] | None = None,
        fill_between_kw: Mapping[str, Any] | None = None,
    ) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw, such as another display's ``ax_``. By default on a new figure.
        score_type : {"test", "train", "both"}, default="test"
            Which scores to draw. Those of the training folds are dashed.
        line_kw : dict, default=None
            Properties of the lines, such as ``color``.
        fill_between_kw : dict, default=None
            Properties of the bands, such as ``alpha``.

        Returns
        -------
        display : RobustnessCurveDisplay
            This display.
        """
        _check_score_type(score_type)
        rates, scores = self._sorted_by_rate()
        if ax is None:
            ax = new_axes(type(self).__name__)
        self.ax_, self.figure_ = ax, ax.figure

        self.lines_: list[Any] = []
        self.fill_between_ = []
        for part in _SCORE_TYPES[score_type]:
            mean, deviation = scores[part].mean(axis=1), scores[part].std(axis=1)
            color = self.lines_[0].get_color() if self.lines_ else None
            label = self.name if score_type == "test" else ", ".join(filter(None, [self.name, part]))
            (line,) = ax.plot(
                rates, mean, "o-" if part == "test" else "o--", markersize=4, color=color, label=label
            )
            line.set(**line_kw or {})
            band = ax.fill_between(
                rates, mean - deviation, mean + deviation, color=line.get_color(), alpha=0.2, linewidth=0
            )
            band.set(**fill_between_kw or {})
            self.lines_.append(line)
            self.fill_between_.append(band)

        ax.set_xlabel("Noise rate of the training labels")
        ax.set_ylabel(self.score_name or "Score", **VERBATIM)
        ax.grid(alpha=0.3)
        _add_legend(ax)
        return self

    def _sorted_by_rate(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        rates = np.asarray(self.noise_rates, dtype=float)
        scores = {"train": np.asarray(self.train_scores), "test": np.asarray(self.test_scores)}
        for part, values in scores.items():
            if rates.ndim != 1 or values.ndim != 2 or len(values) != len(rates):
                raise ValueError(
                    f"{part}_scores must have one row for each noise rate and one column for each fold, but "
                    f"its shape is {values.shape} and that of noise_rates is {rates.shape}."
                )
        order = np.argsort(rates)
        return rates[order], {part: values[order] for part, values in scores.items()}


def _check_score_type(score_type: str) -> None:
    if score_type not in _SCORE_TYPES:
        raise ValueError(f"score_type must be 'test', 'train' or 'both', not {score_type!r}.")


def _add_legend(ax: "Axes") -> None:
    """List all that is named on the axes, the curves of other displays too."""
    lines = [
        line for line in ax.get_lines() if not str(line.get_label()).startswith(("_child", "_nolegend_"))
    ]
    handles = lines + [other for other in ax.get_legend_handles_labels()[0] if other not in lines]
    if handles:
        verbatim_legend(ax, handles, [str(handle.get_label()) for handle in handles])


def _estimator_name(estimator: Any) -> str:
    return (
        _estimator_name(estimator.steps[-1][1]) if hasattr(estimator, "steps") else type(estimator).__name__
    )


def _score_name(scoring: Any) -> str | None:
    """As scikit-learn's displays have it: "F1 micro" for f1_micro."""
    name = scoring if isinstance(scoring, str) else getattr(scoring, "__name__", None)
    if name is None or not name.isidentifier():
        return None
    return ("negative " + name[4:] if name.startswith("neg_") else name).replace("_", " ").capitalize()
