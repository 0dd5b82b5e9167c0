"""The folds that an integer cv gives when the rows have groups."""

import numpy as np
import pytest

from sklearn_noisyml._crossfit._folds import make_folds

Y = np.arange(100) % 5


def held_out(**params):
    folds = make_folds(5, Y[:, None], Y, np.ones(100), np.argsort(Y, kind="stable"), **params)
    return [test.tolist() for _, test in folds]


def test_groups_of_one_row_change_nothing():
    assert held_out(groups=[f"row {row}" for row in range(100)]) == held_out()


def test_a_few_copies_stay_together_and_leave_the_folds_stratified():
    groups = np.r_[np.arange(90), np.arange(10)]
    for test in held_out(groups=groups):
        assert np.isin(groups, groups[test]).sum() == len(test) == 20
        assert np.abs(np.bincount(Y[test], minlength=5) - 4).max() <= 2


@pytest.mark.parametrize(
    ("groups", "message"),
    [(Y % 3, "only 3. Lower cv"), (np.where(Y, Y, np.nan), "missing values"), (Y[:9], "inconsistent")],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(ValueError, match=message):
        held_out(groups=groups)
