"""A picture of whom to trust."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from ._annotator_report import annotator_report
from ._display import VERBATIM, check_matplotlib, new_axes, verbatim_legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS = {
    "accuracy": ["n_votes", "accuracy", "accuracy_low", "accuracy_high"],
    "penalty": ["n_votes", "penalty"],
    "bias": ["n_votes", "bias", "error"],
}
_AXIS_LABELS = {
    "accuracy": "Estimated accuracy, with 95% interval",
    "penalty": "Penalty (lower is better)",
    "bias": "Bias, with the error on either side",
}
_WORST = {"penalty": "Highest penalty", "bias": "Furthest from the truth"}
_MOST_ROWS = 60  # above this, names no longer fit beside their rows
_INCHES_PER_ROW = 0.18
_LONGEST_NAME = 32
_N_LISTED = 10


class AnnotatorDisplay:
    """Each annotator's accuracy with its interval, their bias and error, or their penalty; the worst on top.

    Up to 60 annotators get a row each, with their name and number of votes. A larger crowd is drawn by
    rank, and the ten whose intervals end lowest are named. Annotators about whom the votes say nothing
    are left out and counted below the plot.

    Create it with :meth:`from_estimator`. It needs the extra ``plot``.

    Parameters
    ----------
    report : DataFrame of shape (n_annotators, n_columns)
        The result of :func:`annotator_report`, or some of its rows.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the plot.
    figure_ : matplotlib Figure
        The figure that holds the axes.
    points_ : matplotlib Line2D
        The estimates, worst first.
    intervals_ : matplotlib LineCollection or None
        The intervals or the errors, or None for penalties.

    See Also
    --------
    annotator_report : The figures that are drawn.

    Examples
    --------
    >>> from sklearn_noisyml import Consensus
    >>> from sklearn_noisyml.datasets import make_votes
    >>> from sklearn_noisyml.inspection import AnnotatorDisplay
    >>> votes = make_votes([0, 1, 2] * 100, error_rates=[0.05, 0.5, 0.15, 0.3], random_state=0)
    >>> display = AnnotatorDisplay.from_estimator(Consensus().fit(votes))
    >>> [name.get_text() for name in display.ax_.get_yticklabels()]
    ['1 (300)', '3 (300)', '2 (300)', '0 (300)']
    """

    def __init__(self, report: pd.DataFrame) -> None:
        self.report = report

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, kind: str = "auto", ax: "Axes | None" = None, **kwargs: Any
    ) -> Self:
        """Plot the annotators of a fitted crowd model.

        Parameters
        ----------
        estimator : estimator
            A fitted model that :func:`annotator_report` takes, or a pipeline or search that ends in one.
        kind : {"auto", "accuracy", "bias", "penalty"}, default="auto"
            What to draw; by default the accuracy or, on an interval scale, the bias. Only ratings have a
            bias, and only :class:`~sklearn_noisyml.MultiLabelerOvASVC` has penalties.
        ax : matplotlib Axes, default=None
            Where to draw. By default on a new figure that is high enough for the names.
        **kwargs : dict
            Properties of the points, such as ``color``, passed to :meth:`matplotlib.axes.Axes.plot`.

        Returns
        -------
        display : AnnotatorDisplay
            The display, already drawn.
        """
        check_matplotlib(cls.__name__)
        return cls(annotator_report(estimator)).plot(ax, kind=kind, **kwargs)

    def plot(self, ax: "Axes | None" = None, *, kind: str = "auto", **kwargs: Any) -> Self:
        """Draw the report.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default on a new figure that is high enough for the names.
        kind : {"auto", "accuracy", "bias", "penalty"}, default="auto"
            What to draw; by default the accuracy or, on an interval scale, the bias. Only ratings have a
            bias, and only :class:`~sklearn_noisyml.MultiLabelerOvASVC` has penalties.
        **kwargs : dict
            Properties of the points, such as ``color``, passed to :meth:`matplotlib.axes.Axes.plot`.

        Returns
        -------
        display : AnnotatorDisplay
            This display.
        """
        if kind == "auto":
            columns = getattr(self.report, "columns", ())
            kind = "bias" if "bias" in columns and "accuracy" not in columns else "accuracy"
        shown = self._worst_first(kind)
        is_crowd = len(shown) > _MOST_ROWS
        if ax is None:
            height = None if is_crowd else max(2.4, 1 + _INCHES_PER_ROW * len(shown))
            ax = new_axes(type(self).__name__, height=height)
        self.ax_, self.figure_ = ax, ax.figure

        ranks = np.arange(1, len(shown) + 1)
        (self.points_,) = ax.plot(
            shown[kind].to_numpy(), ranks, "o", markersize=2 if is_crowd else 5, zorder=3
        )
        self.points_.set(**kwargs)
        self.intervals_ = None
        if kind != "penalty":
            self.intervals_ = ax.hlines(
                ranks,
                *_limits(shown, kind),
                color=self.points_.get_color(),
                linewidth=float(np.clip(200 / len(shown), 0.1, 1.5)),
                alpha=0.4 if is_crowd else 0.7,
            )
        if is_crowd:
            _name_the_worst(ax, shown, kind)
        else:
            _name_all(ax, shown)

        margin = max(0.7, 0.02 * len(shown))
        ax.set_ylim(len(shown) + margin, 1 - margin)
        ax.grid(axis="x", alpha=0.3)
        n_left_out = len(self.report) - len(shown)
        ax.set_xlabel(
            _AXIS_LABELS[kind] + (f"\n{n_left_out} without evidence not shown" if n_left_out else "")
        )
        return self

    def _worst_first(self, kind: str) -> pd.DataFrame:
        if kind not in _COLUMNS:
            raise ValueError(f"kind must be 'auto', 'accuracy', 'bias' or 'penalty', not {kind!r}.")
        if absent := [name for name in _COLUMNS[kind] if name not in getattr(self.report, "columns", ())]:
            raise ValueError(
                f"The report lacks the columns {absent}. It must come from annotator_report. "
                "kind='bias' needs ratings, and kind='penalty' needs a MultiLabelerOvASVC."
            )
        shown = self.report.dropna(subset=kind)
        size = np.hypot(shown["bias"], shown["error"]) if kind == "bias" else shown[kind]
        shown = shown.iloc[np.argsort(size.to_numpy() * (1 if kind == "accuracy" else -1), kind="stable")]
        if shown.empty:
            raise ValueError(
                f"No annotator has a known {kind}, because no vote can be checked against another vote or "
                "gold. CrowdClassifier checks lone votes against the features."
            )
        return shown


def _limits(shown: pd.DataFrame, kind: str) -> np.ndarray:
    if kind == "bias":
        return np.array([shown["bias"] - shown["error"], shown["bias"] + shown["error"]])
    return shown[["accuracy_low", "accuracy_high"]].to_numpy().T


def _name_all(ax: "Axes", shown: pd.DataFrame) -> None:
    names = [f"{_shortened(str(name))} ({n_votes:,})" for name, n_votes in shown["n_votes"].items()]
    ax.set_yticks(np.arange(1, len(shown) + 1), names, **VERBATIM)
    ax.tick_params(axis="y", length=0)
    if len(shown) > 20:
        ax.tick_params(axis="y", labelsize="small")
    ax.grid(axis="y", alpha=0.15)
    ax.set_ylabel("Annotator (votes)")


def _name_the_worst(ax: "Axes", shown: pd.DataFrame, kind: str) -> None:
    if kind == "accuracy":
        # The lowest accuracies belong to people with a vote or two. The upper limit finds the surely bad.
        rows = np.sort(np.argsort(shown["accuracy_high"].to_numpy(), kind="stable")[:_N_LISTED])
        title, corner = "Lowest upper limits", "lower left"
    else:
        rows, title, corner = np.arange(_N_LISTED), _WORST[kind], "lower right"
    worst = shown.iloc[rows]
    (rings,) = ax.plot(
        worst[kind].to_numpy(), rows + 1, "o", markersize=5, fillstyle="none", color="C3", zorder=4
    )
    names = [
        f"{_shortened(str(name))}: {value:.2f} ({n_votes:,} vote{'s' * (n_votes != 1)})"
        for name, value, n_votes in zip(worst.index, worst[kind], worst["n_votes"], strict=True)
    ]
    verbatim_legend(ax, [rings] * len(names), names, title=title, loc=corner, fontsize="small")
    ax.set_ylabel(f"Rank among {len(shown):,} annotators, worst first")


def _shortened(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"
