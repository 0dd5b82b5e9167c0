import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from sklearn_noisyml import (
    Consensus,
    DawidSkene,
    DenoisedClassifierCV,
    LabelDenoiser,
    MajorityVote,
    NoisyLabelTransformer,
    Votes,
)
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.inspection import label_error_report, share_wrong
from sklearn_noisyml.labeling import suggest_checks

pytestmark = pytest.mark.filterwarnings("error")
X, TRUTH = make_blobs(1500, centers=[(0, 3), (3, 0), (-3, 0)], random_state=0)
NOISY = NoisyLabelTransformer(0.2, random_state=1).fit_transform(TRUTH)
PROBA = cross_val_predict(LogisticRegression(), X, NOISY, method="predict_proba")
WRONG, FIRST = NOISY != TRUTH, np.arange(1500) < 200


def checked(rows):
    return LabelDenoiser().fit(NOISY, PROBA, gold=np.where(rows, TRUTH, np.nan))


def test_without_gold_it_gives_a_lower_bound_and_no_upper_one():
    model = make_pipeline(DenoisedClassifierCV(LogisticRegression(), random_state=0)).fit(X, NOISY)
    estimate, low, high = share_wrong(model)
    assert WRONG.mean() / 2 < low < WRONG.mean() and np.isnan(high)
    assert estimate == pytest.approx(model[-1].label_error_proba_.mean())


def test_clean_labels_are_not_said_to_hold_errors_nor_cleared():
    proba = cross_val_predict(LogisticRegression(), X, TRUTH, method="predict_proba")
    estimate, low, high = share_wrong(LabelDenoiser().fit(TRUTH, proba))
    assert low == 0 < estimate and np.isnan(high)


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_with_random_gold_it_is_wilsons_interval(level):
    wilson = binomtest(WRONG[FIRST].sum(), 200).proportion_ci(level, "wilson")
    assert_allclose(share_wrong(checked(FIRST), confidence_level=level), [WRONG[FIRST].mean(), *wilson])


@pytest.mark.parametrize(
    "source", [label_error_report, lambda model: suggest_checks(model, 200, random_state=0)]
)
def test_picked_gold_is_pointed_out_unless_the_sample_is_marked(source):
    is_picked = np.isin(np.arange(1500), source(LabelDenoiser().fit(NOISY, PROBA))["item"][:200])
    model = checked(is_picked | FIRST)
    with pytest.warns(UserWarning, match="does not look like a random sample"):
        share_wrong(model)
    assert share_wrong(model, sample=FIRST).estimate == pytest.approx(WRONG[FIRST].mean())
    _, low, high = share_wrong(model, sample=np.zeros(1500, dtype=bool))
    assert np.mean(WRONG & (is_picked | FIRST)) <= low < WRONG.mean() and np.isnan(high)


def test_with_every_item_checked_it_is_exact():
    assert_allclose(share_wrong(checked(True)), WRONG.mean())


def test_a_row_of_tags_is_wrong_if_any_tag_is():
    truth = np.column_stack([TRUTH == 0, TRUTH > 0, TRUTH == 2]).astype(int)
    noisy = NoisyLabelTransformer(0.1, random_state=0).fit_transform(truth)
    gold = np.where(FIRST[:, None], truth, np.nan)
    gold[200, 0] = truth[200, 0]  # a row that is only partly checked is no part of the sample
    model = DenoisedClassifierCV(LogisticRegression(), random_state=0).fit(X, noisy, gold=gold)
    assert share_wrong(model).estimate == pytest.approx((noisy != truth).any(axis=1)[FIRST].mean())


@pytest.mark.parametrize("Model", [MajorityVote, DawidSkene, Consensus])
def test_for_votes_it_is_the_share_of_wrong_majorities(Model):
    votes = make_votes(TRUTH, error_rates=[0.05, 0.1, 0.6, 0.6, 0.6], random_state=0)
    wrong = votes != TRUTH
    assert 0 < share_wrong(Model().fit(votes)).low < wrong.mean()
    found = share_wrong(Model().fit(votes, gold=np.where(FIRST, TRUTH, np.nan)))
    assert found.estimate == pytest.approx(wrong[FIRST].mean())


def test_items_without_a_label_are_left_out():
    model = Consensus().fit([["a", "a"], ["b", "b"], [None, None]], gold=["a", "a", None])
    assert share_wrong(model) == (0.5, 0.5, 0.5)


@pytest.mark.parametrize(
    ("sample", "message"),
    [(np.arange(200), "True or False for each"), (~FIRST, "row 200, which had no gold")],
)
def test_a_bad_sample_is_named(sample, message):
    with pytest.raises(ValueError, match=message):
        share_wrong(checked(FIRST), sample=sample)


def test_numbers_are_refused():
    with pytest.raises(ValueError, match="label_std_"):
        share_wrong(Consensus().fit(Votes([[1.5, 2], [3, 4]], scale="interval")))


def test_many_slight_doubts_about_tags_do_not_add_up_to_a_sure_error():
    tags = (np.random.default_rng(0).random((500, 25)) < 0.1).astype(int)
    votes = make_votes(tags, error_rates=[0.05] * 5, random_state=0)
    assert share_wrong(Consensus().fit(votes)).low <= (np.asarray(votes) != tags).any(axis=1).mean()


def test_gold_that_has_mended_the_labels_does_not_clear_them():
    cleaned = np.where(FIRST, TRUTH, NOISY)
    model = LabelDenoiser().fit(cleaned, PROBA, gold=np.where(FIRST, TRUTH, np.nan))
    with pytest.warns(UserWarning, match="mended with this gold"):
        _, low, high = share_wrong(model)
    assert low <= np.mean(cleaned != TRUTH) and np.isnan(high)


def test_labels_that_are_really_clean_are_cleared():
    model = LabelDenoiser().fit(TRUTH, PROBA, gold=np.where(FIRST, TRUTH, np.nan))
    assert share_wrong(model).high == pytest.approx(binomtest(0, 200).proportion_ci(method="wilson").high)
