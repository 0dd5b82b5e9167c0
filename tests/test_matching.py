"""Whatever has ids or names is matched by them. Each case expects the result of the same input in order."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.preprocessing import StandardScaler

from sklearn_noisyml import (
    Consensus,
    CrowdClassifier,
    DenoisedClassifierCV,
    DenoisedRegressorCV,
    LabelDenoiser,
    MajorityVote,
    MultiLabelerOvASVC,
    NoisyLabelClassifier,
    NoisyLabelTransformer,
    RobustMultiLabelNet,
    Votes,
    make_pipeline,
    metrics,
)
from sklearn_noisyml._target import match_ids
from sklearn_noisyml.inspection import label_error_report, share_wrong

IDS = pd.Index([f"r{row}" for row in range(120)])
POINTS, CODES = make_blobs(120, centers=[(-3, 0), (3, 0), (0, 5)], random_state=0)
X = pd.DataFrame(POINTS, IDS)
TRUTH = pd.Series(CODES, IDS)
Y = NoisyLabelTransformer(0.2, random_state=0).fit_transform(TRUTH)
GOLD = TRUTH.where(np.arange(120) % 3 == 0)
TABLE = pd.DataFrame(
    {who: NoisyLabelTransformer(0.2, random_state=who).fit_transform(TRUTH) for who in range(3)}
)
VOTES = Votes(TABLE)
PROBA = pd.DataFrame(softmax(2 * np.eye(3)[CODES] + np.sin(POINTS[:, [0, 1, 0]] * [3, 5, 7]), axis=1), IDS)
TAGS = pd.DataFrame({"right": POINTS[:, 0] > 0, "high": POINTS[:, 1] > 2}, IDS).astype(int)
PLAIN = {"cv": 2, "random_state": 0}


def shuffled(data):
    rows = np.random.default_rng(0).permutation(len(data))
    return data[rows] if isinstance(data, Votes) else data.iloc[rows]


FITS = {
    "denoised": lambda gold: DenoisedClassifierCV(LogisticRegression(), **PLAIN).fit(X, Y, gold=gold),
    "ids in X alone": lambda gold: DenoisedRegressorCV(Ridge(), **PLAIN).fit(X, Y.to_numpy(), gold=gold),
    "ids in proba alone": lambda gold: LabelDenoiser().fit(Y.to_numpy(), PROBA, gold=gold),
    "crowd": lambda gold: CrowdClassifier(LogisticRegression(), **PLAIN).fit(X, VOTES, gold=gold),
    "svm": lambda gold: MultiLabelerOvASVC().fit(X, VOTES, gold=gold),
    "consensus": lambda gold: Consensus().fit(VOTES, gold=gold),
    "ratings": lambda gold: Consensus().fit(Votes(TABLE, scale="interval"), gold=gold),
    "majority": lambda gold: MajorityVote().fit(TABLE, gold=gold),
    "pipeline": lambda gold: make_pipeline(
        StandardScaler(), DenoisedClassifierCV(LogisticRegression(), **PLAIN)
    ).fit(X, Y.to_numpy(), denoisedclassifiercv__gold=gold)[-1],
}


@pytest.mark.parametrize("name", FITS)
def test_gold_in_any_order_and_of_the_checked_items_alone(name):
    expected = FITS[name](GOLD.to_numpy()).labels_
    for gold in (shuffled(GOLD), shuffled(GOLD.dropna()), GOLD.dropna().to_dict()):
        assert_allclose(FITS[name](gold).labels_, expected)


@pytest.mark.parametrize(
    "model",
    [
        CrowdClassifier(LogisticRegression(), **PLAIN),
        make_pipeline(StandardScaler(), CrowdClassifier(LogisticRegression(), **PLAIN)),
        make_pipeline(StandardScaler(), LogisticRegression()),
        MultiLabelerOvASVC(),
        RobustMultiLabelNet(max_iter=2, random_state=0),
    ],
    ids=["crowd", "behind a scaler", "a plain classifier behind a scaler", "svm", "net"],
)
def test_votes_in_any_order(model):
    expected = clone(model).fit(X, VOTES)
    found = clone(model).fit(X, shuffled(VOTES))
    assert_allclose(found.decision_function(X), expected.decision_function(X))
    assert found.score(X, shuffled(VOTES)) == expected.score(X, VOTES)


def test_routed_gold_is_matched_before_a_scaler():
    expected = FITS["pipeline"](GOLD).labels_
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(StandardScaler(), DenoisedClassifierCV(LogisticRegression(), **PLAIN))
        assert_array_equal(model.fit(X, Y.to_numpy(), gold=shuffled(GOLD))[-1].labels_, expected)


@pytest.mark.parametrize("y", [Y.to_numpy(), Y.tolist(), Y.reset_index(drop=True), TAGS.to_numpy()])
def test_the_reports_behind_a_scaler_name_the_ids_of_X(y):
    model = make_pipeline(StandardScaler(), DenoisedClassifierCV(LogisticRegression(), **PLAIN)).fit(X, y)
    assert set(label_error_report(model)["item"]) == set(IDS)


def test_empty_gold_is_no_gold():
    assert_array_equal(FITS["majority"](pd.Series(dtype=object)).labels_, FITS["majority"](None).labels_)


def test_weights_and_groups_in_any_order():
    by_row = {
        "sample_weight": pd.Series(np.arange(120) % 3, IDS),
        "groups": pd.Series(np.arange(120) // 9, IDS),
    }
    model = DenoisedClassifierCV(LogisticRegression(), **PLAIN)
    expected = model.fit(X, Y, **by_row).label_proba_
    assert_allclose(model.fit(X, Y, **{k: shuffled(v) for k, v in by_row.items()}).label_proba_, expected)


def test_votes_may_lack_rows_of_X_or_have_more():
    model = CrowdClassifier(LogisticRegression(), **PLAIN).fit(X, shuffled(VOTES[20:]))
    assert np.mean(model.labels_[:20] == TRUTH[:20]) > 0.8
    assert set(label_error_report(model)["item"]) == set(IDS[20:])
    assert_array_equal(
        model.fit(X[:80], shuffled(VOTES)).labels_, clone(model).fit(X[:80], VOTES[:80]).labels_
    )


@pytest.mark.parametrize("fit", [partial(LabelDenoiser().fit, Y), partial(Consensus().fit, VOTES)])
def test_probabilities_in_any_order_of_rows_and_columns(fit):
    expected = fit(proba=PROBA.to_numpy()).label_proba_
    assert_allclose(fit(proba=shuffled(PROBA)[[2, 0, 1]].rename(columns=str)).label_proba_, expected)


def test_consensus_takes_a_column_for_a_class_that_nobody_gave():
    votes = Votes(TABLE.replace({0: "a", 1: "b", 2: "a"}))
    model = Consensus().fit(votes, proba=PROBA.set_axis(["a", "b", "c"], axis=1))
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.label_proba_[CODES == 2, 2].mean() > model.label_proba_[CODES != 2, 2].mean()


@pytest.mark.parametrize(
    "metric",
    [
        lambda pred, gold: metrics.audited_score(Y, pred, gold),
        lambda pred, gold: metrics.audited_score(Y.to_numpy(), TRUTH, gold),
        lambda pred, gold: metrics.audited_difference(VOTES, pred, Y, gold),
        lambda pred, gold: metrics.audited_mean(Y, gold),
        lambda pred, gold: metrics.audited_shares(PROBA, gold),
        lambda pred, gold: metrics.denoised_f1_score(Y, pred, noise_rate=0.2),
        lambda pred, gold: metrics.denoised_hamming_loss(Y, pred, noise_rate=0.2),
        lambda pred, gold: metrics.vote_agreement_score(VOTES, pred),
    ],
)
def test_metrics_take_predictions_and_gold_in_any_order(metric):
    assert_allclose(metric(shuffled(TRUTH), GOLD.dropna()[::-1]), metric(CODES, GOLD.to_numpy()))


def test_the_sample_of_share_wrong_in_any_order():
    model = LabelDenoiser().fit(Y, PROBA, gold=GOLD)
    sample = GOLD.notna() & (np.arange(120) < 90)
    assert share_wrong(model, sample=shuffled(sample)) == share_wrong(model, sample=sample.to_numpy())


def test_tags_are_matched_by_name():
    turned = shuffled(TAGS)[["high", "right"]]
    votes = Votes(TAGS.apply(lambda row: set(row.index[row == 1]), axis=1), classes=["right", "high"])
    assert metrics.audited_score(TAGS, turned, turned[:40]).estimate == 1
    assert metrics.denoised_hamming_loss(TAGS, turned, noise_rate=0) == 0
    assert metrics.vote_agreement_score(votes, turned) == 1
    assert_array_equal(MajorityVote().fit_predict(votes, gold=1 - turned[["high"]]), TAGS ^ [0, 1])
    model = DenoisedClassifierCV(LogisticRegression(), **PLAIN).fit(X, TAGS)
    assert model.score(X, TAGS[["high", "right"]]) == model.score(X, TAGS)


def test_a_known_transition_matrix_is_read_by_its_names():
    matrix = pd.DataFrame([[0.8, 0.2, 0], [0, 0.7, 0.3], [0.1, 0, 0.9]])
    turned = matrix.loc[[2, 0, 1], [1, 2, 0]]
    assert_allclose(LabelDenoiser({"transition_matrix": turned}).fit(Y, PROBA).transition_matrix_, matrix)
    net = RobustMultiLabelNet("corrected", transition_matrix=turned, max_iter=2).fit(X, Y)
    assert_allclose(net.transition_matrix_, matrix)
    scores = [metrics.denoised_f1_score(Y, TRUTH, transition_matrix=one) for one in (matrix, turned)]
    assert scores[0] == scores[1]


def test_one_axis_of_a_transition_matrix_may_stand_in_order():
    matrix = pd.DataFrame(np.eye(3)[[1, 2, 0]])
    for turned in (matrix[[2, 0, 1]], matrix.loc[[2, 0, 1]]):
        assert NoisyLabelTransformer(transition_matrix=turned).fit_transform([0, 1, 2]) == [1, 2, 0]


def test_a_transition_matrix_in_polars_is_read_by_its_columns():
    matrix = pytest.importorskip("polars").DataFrame({"spam": [1, 1], "ham": [0, 0]})
    assert NoisyLabelTransformer(transition_matrix=matrix).fit_transform(["ham", "spam"]) == ["spam", "spam"]


def test_cross_validation_that_sliced_the_two_sides_differently_is_refused():
    score = partial(cross_val_score, MultiLabelerOvASVC(), cv=KFold(3), error_score="raise")
    for votes, params in [(shuffled(VOTES), {}), (VOTES, {"gold": shuffled(GOLD)})]:
        with pytest.raises(ValueError, match="cross-validation or a split has sliced"):
            score(X, votes, params=params)


def test_row_numbers_stay_row_numbers_when_cross_validation_slices_them():
    score = partial(cross_val_score, MultiLabelerOvASVC(), cv=KFold(3), error_score="raise")
    expected = score(X, VOTES, params={"gold": GOLD})
    assert_array_equal(
        score(X.set_axis(np.arange(120) + 7), Votes(TABLE.to_numpy()), params={"gold": GOLD.to_numpy()}),
        expected,
    )
    assert_array_equal(score(X, VOTES, params={"gold": GOLD.reset_index(drop=True)}), expected)


def series(*ids, name=None):
    """Its values are its positions."""
    return pd.Series(range(len(ids)), pd.Index(list(ids), name=name))


@pytest.mark.parametrize(
    ("y", "gold", "expected"),
    [
        (series(7, 8, 9), series("9", "007"), [1, np.nan, 0]),
        (series(7, 8), series(9, 8, 7), [2, 1]),
        (series(7, 9, 8), series(0, 1, 2), [0, 1, 2]),
        (series(0, 1, 2), series("c", "a", "b"), [0, 1, 2]),
        (series(2, 0, 1), series(0, 1, 2), [0, 1, 2]),
        (series(("a", 1), ("a", 2)), {("a", 2): 0}, [np.nan, 0]),
        (series(0, 1, 2), series(2), [np.nan, np.nan, 0]),
        (series(2, 0, 1), series(0, 1, 2, name="id"), [2, 0, 1]),
        (series("a", "a", "b"), series("a", "a", "b"), [0, 1, 2]),
        (series(("a", 1), ("a", 2)), series(("a", 2)), [np.nan, 0]),
    ],
)
def test_which_entry_of_gold_each_row_gets(y, gold, expected):
    assert_array_equal(match_ids(y=y, gold=gold)[1].astype(float), expected)


@pytest.mark.parametrize(
    ("y", "other", "message"),
    [
        (series("a", "b", "c"), {"gold": series("a", "B")}, "'B', which are not among those of y"),
        (series("a", "b"), {"gold": series("c", "d")}, "not among"),
        (series("a", "b", "c"), {"gold": series("a", "a")}, "gold repeats 'a'"),
        (series("a", "a", "b"), {"gold": series("a")}, "y repeats 'a'"),
        (TRUTH.reset_index(drop=True)[::-1], {"gold": GOLD.reset_index(drop=True)}, "unclear which rows"),
        (series(0, 1, 2), {"gold": series(2, 0, 1)}, "unclear which rows belong together"),
        (series("a", "b"), {"y_pred": series("b")}, "y_pred lacks the ids 'a'"),
    ],
)
def test_a_match_that_is_in_doubt_is_refused(y, other, message):
    with pytest.raises(ValueError, match=message):
        match_ids(y=y, **other)


def test_a_plain_y_is_matched_by_position():
    y = shuffled(Y)
    with pytest.warns(UserWarning, match="same values in different orders"):
        assert match_ids(X=X, y=y)[1] is y
    with pytest.warns(UserWarning, match="same values in different orders"):
        match_ids(X=shuffled(X.reset_index(drop=True)), y=Votes(TABLE.reset_index(drop=True)))
    with pytest.raises(ValueError, match="unclear which rows gold means"):
        match_ids(X=X, y=y, gold=GOLD.dropna())


def test_a_new_series_beside_a_shuffled_frame_is_matched_by_position():
    y, truth, gold = (shuffled(one.reset_index(drop=True)).to_numpy() for one in (Y, TRUTH, GOLD))
    labels = pd.Series(y, shuffled(pd.Series(range(120))).index)
    assert metrics.audited_score(labels, pd.Series(truth), pd.Series(gold)).estimate == 1


def test_ids_that_count_the_rows_from_one_can_be_cross_validated():
    score = partial(cross_val_score, MultiLabelerOvASVC(), cv=KFold(3), error_score="raise")
    votes = Votes(TABLE.set_axis(range(1, 121)))
    assert_array_equal(score(X.reset_index(drop=True), votes), score(X, VOTES))


def test_a_frame_of_votes_in_any_order_behind_a_scaler():
    model = make_pipeline(StandardScaler(), MultiLabelerOvASVC())
    expected = clone(model).fit(X, TABLE).decision_function(X)
    assert_allclose(model.fit(X, shuffled(TABLE)).decision_function(X), expected)


def test_weights_in_any_order_reach_a_classifier_on_noisy_labels():
    model = NoisyLabelClassifier(LogisticRegression(), NoisyLabelTransformer(random_state=0))
    weight = (Y == TRUTH).astype(float)
    expected = model.fit(X, Y, sample_weight=weight).decision_function(X)
    assert_allclose(model.fit(X, Y, sample_weight=shuffled(weight)).decision_function(X), expected)
    assert model.score(X, Y, sample_weight=shuffled(weight)) == model.score(X, Y, sample_weight=weight)


@pytest.mark.parametrize("classes", [[1, 2, 3], ["a", "b", "c"]])
def test_columns_that_are_only_numbered_stand_in_the_order_of_the_classes(classes):
    y = Y.map(dict(enumerate(classes)))
    expected = LabelDenoiser().fit(y, PROBA.to_numpy()).label_proba_
    assert_allclose(LabelDenoiser().fit(y, shuffled(PROBA)).label_proba_, expected)
    swap = pd.DataFrame(np.eye(3)[[1, 0, 2]])
    swapped = NoisyLabelTransformer(transition_matrix=swap).fit_transform(classes)
    assert swapped == [classes[1], classes[0], classes[2]]
