"""Which votes to buy next."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._random import RandomState, make_rng
from .._result import NumberResult, Result
from .._sklearn import Interval, validate_params
from ..aggregation._gains import Outlook, outlook_of
from ..aggregation._new_votes import annotator_positions
from ..meta._final_model import final_result
from ._suggest_checks import open_items

_N_RANKINGS = 64  # plausible orders of the annotators, among which each item draws one


@validate_params(
    {
        "n": [Interval(Integral, 0, None, closed="left")],
        "annotators": ["array-like", set, frozenset, None],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=True,
)
def suggest_votes(
    fitted: Any, n: int, *, annotators: ArrayLike | None = None, random_state: RandomState = None
) -> pd.DataFrame:
    """Choose the items on which another vote is best spent, and whom to ask.

    An item's gain looks a few votes ahead, so one that no single vote can overturn still counts. The
    annotator is drawn by their chance of being the best who is free for that item (Thompson sampling). So the
    work goes mostly to annotators who are known to be good, and partly to those about whom little is known.

    Collect the votes, :meth:`~sklearn_noisyml.Votes.append` them, fit again, and repeat. Rounds of a tenth of
    the items work well.

    Parameters
    ----------
    fitted : estimator
        A fitted crowd model, :class:`~sklearn_noisyml.DenoisedClassifierCV` or
        :class:`~sklearn_noisyml.LabelDenoiser`, or a pipeline or search that ends in one. The probabilities
        of the majority vote and of Dawid-Skene are overconfident. For those models, and an SVM that uses
        them, :class:`~sklearn_noisyml.Consensus` is fitted on the same votes instead.
    n : int
        The maximum number of votes to suggest. Items with gold or of weight 0 are never suggested, but items
        without any vote may be.
    annotators : array-like, default=None
        Those who are available; by default all who are known. A new name counts as a typical annotator. An
        item on which all of them have voted is left out.
    random_state : int, RandomState instance or None, default=None
        Seeds the choice of the annotators, and the order of equal gains.

    Returns
    -------
    DataFrame of shape (n_suggested, 3)
        At most one row per item, best first, with these columns.

        item
            Its id.
        annotator
            Someone who has not voted on it. It is missing if nobody else is known.
        gain
            The expected number of labels, or for tags of single decisions, that are put right per vote.
            Stop when it is no longer worth the price. On an interval scale, it is the expected fall in the
            item's standard deviation.

    See Also
    --------
    suggest_checks : Which items an expert should check.

    Examples
    --------
    >>> from sklearn_noisyml import Consensus
    >>> from sklearn_noisyml.labeling import suggest_votes
    >>> table = [["cat", "cat", None], ["dog", "cat", None], ["dog", "dog", "dog"]]
    >>> todo = suggest_votes(Consensus().fit(table), 1)
    >>> todo[["item", "annotator"]].to_numpy().tolist()
    [[1, 2]]
    """
    result, rng = final_result(fitted), make_rng(random_state)
    if isinstance(result, NumberResult):
        raise ValueError(
            "A regressor knows of no votes. For the numbers to look at again, use suggest_checks."
        )
    known = np.array([]) if result.votes is None else result.votes.annotators
    names = known.tolist() if annotators is None else _read_names(annotators)
    outlook, positions = outlook_of(result), annotator_positions(known, names)
    choice = _choose_annotators(result, outlook, positions, rng)
    gain = outlook.gains(np.append(positions, len(known))[choice])

    is_open = open_items(result)
    if annotators is not None:
        is_open &= choice < len(names)
    rows = rng.permutation(np.flatnonzero(is_open))
    rows = rows[np.argsort(-gain[rows].round(12), kind="stable")[:n]]
    asked = pd.Series([*names, None], dtype=object).iloc[choice[rows]].reset_index(drop=True)
    if asked.notna().all():  # beside a missing value, whole numbers would turn into floats
        asked = asked.infer_objects()
    return pd.DataFrame({"item": result.items[rows], "annotator": asked, "gain": gain[rows]})


def _read_names(annotators: Any) -> list[Any]:
    names = sorted(annotators, key=str) if isinstance(annotators, set | frozenset) else list(annotators)
    if not names:
        raise ValueError("annotators is empty. Name at least one, or pass None for all who are known.")
    if pd.Series(names, dtype=object).isna().any():
        raise ValueError("annotators holds a missing value. Give each annotator a name.")
    return list(dict.fromkeys(names))


def _choose_annotators(
    result: Result, outlook: Outlook, positions: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each item, an index into `positions`; or their number, if all of them have voted on it."""
    n_items, n_names = len(result.items), len(positions)
    merit = rng.normal(outlook.merit[positions], outlook.merit_std[positions], (_N_RANKINGS, n_names))
    ranking, drawn = np.argsort(-merit, axis=1), rng.integers(_N_RANKINGS, size=n_items)
    n_passed = np.zeros(n_items, dtype=np.intp)
    if result.votes is not None:
        item, annotator, _ = result.votes.codes
        rank = np.full((_N_RANKINGS, len(outlook.merit)), np.iinfo(np.int32).max)
        np.put_along_axis(rank, positions[ranking], np.arange(n_names), axis=1)
        # Sorted within an item, its voters' ranks run 0, 1, 2, ... until the first who is free.
        taken = np.sort(item.astype(np.int64) << 32 | rank[drawn[item], annotator]) & 0xFFFFFFFF
        place = np.arange(len(item)) - np.searchsorted(item, np.arange(n_items))[item]
        n_passed = np.bincount(item[taken == place], minlength=n_items)
    return np.column_stack([ranking, np.full(_N_RANKINGS, n_names)])[drawn, n_passed]
