"""A picture of what more checks or votes would buy."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._random import RandomState, make_rng
from .._result import RatingResult
from ..labeling import suggest_votes
from ..labeling._suggest_checks import best_belief, order_of_checks
from ..meta._final_model import final_result
from ._display import check_matplotlib, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class RemainingErrorsDisplay:
    """The expected number of wrong labels left, against the number of suggested checks or votes.

    The curve counts the errors in the model's corrected labels, by the model's own probabilities. So without
    checked labels it leaves out the errors that the model cannot see. Nor does it count what new answers
    teach about other items. A number that was replaced by its prediction counts as wrong until it is checked.

    Create it with :meth:`from_estimator`. It needs the extra ``plot``.

    Parameters
    ----------
    remaining : array-like of shape (n_steps + 1,)
        The expected number of wrong labels after 0, 1, 2, ... steps.
    kind : {"checks", "votes"}, default="checks"
        What a step is.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes.
    figure_ : matplotlib Figure
        Their figure.
    line_ : matplotlib Line2D
        The curve.

    Examples
    --------
    >>> from sklearn_noisyml import Consensus
    >>> from sklearn_noisyml.datasets import make_votes
    >>> from sklearn_noisyml.inspection import RemainingErrorsDisplay
    >>> votes = make_votes([0, 1, 2] * 50, error_rates=[0.2, 0.3, 0.3], random_state=0)
    >>> display = RemainingErrorsDisplay.from_estimator(Consensus().fit(votes))
    >>> print(display.remaining[-1].round(6))
    0.0
    """

    def __init__(self, remaining: ArrayLike, *, kind: str = "checks") -> None:
        self.remaining = remaining
        self.kind = kind

    @classmethod
    def from_estimator(
        cls,
        fitted: Any,
        *,
        kind: str = "checks",
        random_state: RandomState = None,
        ax: "Axes | None" = None,
        **line_kw: Any,
    ) -> Self:
        """Work out the curve and draw it.

        Parameters
        ----------
        fitted : estimator
            What :func:`~sklearn_noisyml.labeling.suggest_checks` takes, except a consensus of numbers.
        kind : {"checks", "votes"}, default="checks"
            Whether the steps are those of ``suggest_checks``, or of one round of ``suggest_votes``.
        random_state : int, RandomState instance or None, default=None
            Seeds the suggestions.
        ax : matplotlib Axes, default=None
            Where to draw. By default on a new figure.
        **line_kw : dict
            Properties of the line, such as ``color`` and ``label``.

        Returns
        -------
        display : RemainingErrorsDisplay
        """
        check_matplotlib(f"{cls.__name__}.from_estimator")
        if kind not in ("checks", "votes"):
            raise ValueError(f"kind must be 'checks' or 'votes', not {kind!r}.")
        result = best_belief(final_result(fitted))
        if isinstance(result, RatingResult):
            raise ValueError(
                "A rating is not right or wrong. For its error, see consensus_report(fitted)['std']."
            )
        wrong = result.risk
        if kind == "checks":
            gains = wrong[order_of_checks(result, make_rng(random_state))]
        else:
            gains = suggest_votes(fitted, len(wrong), random_state=random_state)["gain"].to_numpy()
        remaining = np.maximum(wrong.sum() - np.append(0, np.cumsum(gains)), 0)
        return cls(remaining, kind=kind).plot(ax, **line_kw)

    def plot(self, ax: "Axes | None" = None, **line_kw: Any) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default on a new figure.
        **line_kw : dict
            Properties of the line.

        Returns
        -------
        display : RemainingErrorsDisplay
            This display.
        """
        ax = new_axes(type(self).__name__) if ax is None else ax
        self.ax_, self.figure_ = ax, ax.figure
        (self.line_,) = ax.plot(np.asarray(self.remaining), **line_kw)
        ax.set(xlabel=f"Number of {self.kind}", ylabel="Expected wrong labels left", ylim=(0, None))
        ax.grid(alpha=0.3)
        return self
