import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, make_blobs, make_multilabel_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import GroupKFold, RepeatedKFold, ShuffleSplit
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_noisyml import DenoisedClassifierCV, NoisyLabelTransformer, Votes
from sklearn_noisyml.inspection import label_error_report

X = np.random.default_rng(0).normal(size=(1200, 4))
Y = (X[:, :3] > [0, 0.3, 0.6]).astype(int)
FLIPPED = NoisyLabelTransformer(0.2, random_state=1).fit_transform(Y)
MISSING = NoisyLabelTransformer(0, false_negative_rate=0.5, random_state=1).fit_transform(Y)
BLOBS, CLASSES = make_blobs(900, centers=[(0, 4), (4, 0), (-4, 0)], random_state=0)


def denoised(estimator=LogisticRegression(), **settings):  # noqa: B008
    settings.setdefault("cv", 2 if estimator is None else 3)
    return DenoisedClassifierCV(estimator, random_state=0, **settings)


@pytest.mark.parametrize(
    "estimator",
    [
        None,
        LogisticRegression(),
        RidgeClassifier(),
        GaussianNB(),
        KNeighborsClassifier(60),
        RandomForestClassifier(10, min_samples_leaf=20),
        MultiOutputClassifier(GaussianNB()),
        make_pipeline(StandardScaler(), LogisticRegression()),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_any_scorer_recovers_missing_tags(estimator):
    model = denoised(estimator).fit(X, MISSING)
    assert f1_score(Y, model.predict(X), average="micro") > 0.87
    assert_allclose(model.false_negative_rate_, 0.5, atol=0.07)
    assert model.false_positive_rate_.max() < 0.02


def test_error_probabilities_are_calibrated_and_rank_the_errors_first():
    clean = (X[:, :3] + np.random.default_rng(2).logistic(0, 0.25, Y.shape) > 0.3).astype(int)
    noisy = NoisyLabelTransformer(0.2, random_state=1).fit_transform(clean)
    doubt, wrong = denoised().fit(X, noisy).label_error_proba_, noisy != clean
    assert average_precision_score(wrong.ravel(), doubt.ravel()) > 0.8
    for low, high in [(0, 0.1), (0.1, 0.9), (0.9, 1.01)]:
        inside = (doubt >= low) & (doubt < high)
        assert wrong[inside].mean() == pytest.approx(doubt[inside].mean(), abs=2 / np.sqrt(inside.sum()))


def test_clean_labels_cost_nothing():
    model = denoised().fit(X, Y)
    assert model.score(X, Y) >= MultiOutputClassifier(LogisticRegression()).fit(X, Y).score(X, Y) - 0.005
    assert model.label_error_proba_.mean() < 0.005


def test_f1_threshold_is_the_best_for_the_clean_labels():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(20000, 2))
    clean = (features + rng.logistic(0, 0.5, features.shape) > 1.5).astype(int)
    noisy = NoisyLabelTransformer(0.15, random_state=1).fit_transform(clean)
    model = denoised(threshold="f1").fit(features, noisy)
    proba = model.predict_proba(features)
    scores = [f1_score(clean, proba > cut, average="micro") for cut in (0.1, 0.2, 0.25, 0.3, 0.4, 0.5)]
    assert f1_score(clean, model.predict(features), average="micro") > max(scores) - 0.005 > scores[-1]
    assert_array_equal(model.predict(features), proba > model.threshold_)


@pytest.mark.parametrize("estimator", [None, LogisticRegression(), GaussianNB()], ids=str)
def test_estimates_pairwise_confusion_of_classes(estimator):
    names, matrix = np.array(["a", "b", "c"]), np.array([[0.7, 0.3, 0], [0, 0.8, 0.2], [0, 0, 1]])
    noisy = NoisyLabelTransformer(transition_matrix=matrix, random_state=1).fit_transform(names[CLASSES])
    model = denoised(estimator).fit(BLOBS, noisy)
    assert_allclose(model.transition_matrix_, matrix, atol=0.07)
    assert model.score(BLOBS, names[CLASSES]) > 0.97
    report = label_error_report(model).sort_values("item")
    assert_array_equal(report["given"], noisy)
    assert (report["suggested"] != report["given"]).all()
    assert np.mean((report["suggested"] == names[CLASSES])[noisy != names[CLASSES]]) > 0.97
    assert np.mean(model.labels_ == names[CLASSES]) > 0.97


def test_named_and_known_noise_is_obeyed():
    model = denoised(noise="symmetric").fit(X, FLIPPED)
    assert_array_equal(model.false_positive_rate_, model.false_negative_rate_)
    model = denoised(noise={"noise_rate": 0.1, "false_negative_rate": [0, 0.2, 0.4]}).fit(X, FLIPPED)
    assert_array_equal([model.false_positive_rate_, model.false_negative_rate_], [[0.1] * 3, [0, 0.2, 0.4]])
    matrix = [[0.9, 0.1], [0.3, 0.7]]
    assert_allclose(
        denoised(noise={"transition_matrix": matrix}).fit(X, FLIPPED[:, 0]).transition_matrix_, matrix
    )
    assert_allclose(np.diag(denoised(noise={"noise_rate": 0.2}).fit(BLOBS, CLASSES).transition_matrix_), 0.8)


@pytest.mark.parametrize(
    "estimator", [None, LogisticRegression(), MultiOutputClassifier(KNeighborsClassifier(30))], ids=str
)
def test_rare_constant_and_unknown_labels_work(estimator):
    labels = np.column_stack([FLIPPED, np.arange(1200) == 7, np.zeros(1200), np.ones(1200)])[:400]
    labels[::5, 0] = labels[3] = np.nan
    model = denoised(estimator).fit(sparse.csr_array(X[:400]), labels)
    assert_array_equal(np.isnan(model.label_error_proba_), np.isnan(labels))
    assert_allclose(model.predict(X).mean(axis=0), [*Y.mean(axis=0), 0, 0, 1], atol=0.1)
    assert_allclose(model.false_positive_rate_[:5], [0.2, 0.2, 0.2, 0, 0], atol=0.09)


def test_a_label_that_one_fold_holds_alone_is_neither_reversed_nor_doubted():
    labels = np.column_stack([Y, X[:, 3] > 1.3]).astype(int)
    model = denoised().fit(X, labels, groups=np.where(labels[:, 3], 0, np.arange(1200) % 5))
    assert average_precision_score(labels[:, 3], model.predict_proba(X)[:, 3]) > 0.95
    assert model.label_error_proba_[labels[:, 3] == 1, 3].max() == 0
    model = denoised().fit(BLOBS, CLASSES, groups=np.where(CLASSES == 2, 0, np.arange(900) % 5))
    assert model.score(BLOBS, CLASSES) > 0.9
    assert model.label_error_proba_[CLASSES == 2].max() == 0
    with pytest.raises(ValueError, match="No split of cv"):
        denoised(cv=3).fit(BLOBS, CLASSES, groups=CLASSES)


def test_votes_keep_their_ids_and_items_without_votes_are_left_out():
    table = pd.DataFrame({"who": CLASSES}, index=[f"s{i}" for i in range(900)], dtype=float)
    table.iloc[:100], table.iloc[100] = np.nan, (CLASSES[100] + 1) % 3
    model = denoised().fit(BLOBS, Votes(table))
    report = label_error_report(model)
    assert len(report) == 800
    assert "s100" in report["item"].head(3).tolist()
    assert model.score(BLOBS, CLASSES) > 0.97


def test_wide_sparse_features_keep_the_few_words_that_mark_a_rare_label():
    rng = np.random.default_rng(0)
    words = sparse.csr_array((rng.random((2400, 1100)) < 0.03).astype(np.float32))
    clean = words[:, :3].toarray().astype(int)
    noisy = NoisyLabelTransformer(0.05, random_state=1).fit_transform(clean)
    assert f1_score(clean, denoised(None, cv=2).fit(words, noisy).predict(words), average="micro") > 0.9


def test_a_class_with_one_item_works():
    labels = np.where(np.arange(900) == 0, 3, CLASSES)
    assert denoised().fit(BLOBS, labels).predict_proba(BLOBS).shape == (900, 4)


@pytest.mark.parametrize("labels", [Y, CLASSES], ids=["tags", "classes"])
def test_features_without_signal_warn_and_predict_the_prevalence(labels):
    features = np.random.default_rng(5).normal(size=(len(labels), 4))
    with pytest.warns(UserWarning, match="cannot be estimated"):
        model = denoised().fit(features, labels)
    prevalence = labels.mean(axis=0) if labels.ndim == 2 else np.full(3, 1 / 3)
    assert np.abs(model.predict_proba(features) - prevalence).mean() < 0.05
    assert_array_equal(model.labels_, labels)


@pytest.mark.parametrize("cv", [5, GroupKFold(3)])
def test_groups_keep_copies_from_vouching_for_each_other(cv):
    copies = np.arange(300).repeat(4)
    model = denoised(KNeighborsClassifier(120, weights="distance"), cv=cv).fit(
        X[copies], FLIPPED[copies], groups=copies
    )
    assert model.false_positive_rate_.mean() > 0.15


def test_text_kernels_weights_and_repeated_folds_reach_the_estimator():
    texts = [f"{'good' if tag else 'bad'} film" for tag in Y[:, 0]]
    words = denoised(make_pipeline(CountVectorizer(), LogisticRegression()), noise={"noise_rate": 0.2})
    assert words.fit(texts, FLIPPED[:, 0], sample_weight=np.full(1200, 0.5)).score(texts, Y[:, 0]) == 1
    cv, few = RepeatedKFold(n_splits=2, n_repeats=2, random_state=0), X[:200]
    assert_allclose(
        denoised(SVC(kernel="precomputed"), cv=cv, refit=False)
        .fit(few @ few.T, FLIPPED[:200])
        .predict_proba(X @ few.T),
        denoised(SVC(kernel="linear"), cv=cv, refit=False).fit(few, FLIPPED[:200]).predict_proba(X),
        atol=1e-3,
    )


def test_report_keeps_a_frames_names():
    labels = pd.DataFrame(
        Y, index=[f"song {i}" for i in range(1200)], columns=["calm", "loud", "sad"], dtype=float
    )
    row = X[:, 1].argmax()
    labels.iloc[row, 1], labels.iloc[0, 0] = 0, np.nan
    report = label_error_report(make_pipeline(StandardScaler(), denoised()).fit(X, labels))
    assert report.iloc[0].tolist()[:4] == [f"song {row}", "loud", 0, 1]
    assert len(report) == Y.size - 1
    assert report["probability"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("settings", "labels", "message"),
    [
        ({"noise": {"false_positive_rate": 0.4, "false_negative_rate": 0.6}}, Y, "below 1"),
        ({"noise": {"noise_rate": [0.1, 0.2]}}, Y, "3 label column"),
        ({"noise": {"rate": 0.1}}, Y, "takes the keys"),
        ({"noise": {"transition_matrix": np.eye(3)}}, Y, "vector of classes"),
        ({"noise": {"transition_matrix": np.ones((3, 3)) / 3}}, Y.argmax(axis=1), "singular"),
        ({"threshold": 0.3}, Y.argmax(axis=1), "no meaning"),
        ({"cv": ShuffleSplit(2, random_state=0)}, Y, "never holds out"),
        ({"threshold": "macro_f1"}, Y.argmax(axis=1), "no meaning"),
        ({"noise": "missing"}, Y.argmax(axis=1), "tags or two classes"),
        ({"estimator": Ridge()}, Y, "must be a classifier"),
        ({}, [[0, 2], [1]] * 600, "MultiLabelBinarizer"),
        ({}, sparse.csr_array((1200, 100_000)), "keeps the tags sparse"),
        ({"estimator": StandardScaler()}, Y, "'estimator' parameter"),
    ],
)
def test_bad_input_names_the_cause(settings, labels, message):
    with pytest.raises(ValueError, match=message):
        denoised(**settings).fit(X, labels)


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(1), DecisionTreeClassifier()], ids=str)
def test_a_model_that_memorises_is_refitted_on_good_labels(estimator):
    noisy = NoisyLabelTransformer(0.3, random_state=1).fit_transform(CLASSES)
    frame = pd.DataFrame(BLOBS * [1, 1e6], columns=["small", "huge"]).assign(word="x")
    pipeline = make_pipeline(make_column_transformer((StandardScaler(), ["small", "huge"])), estimator)
    model = denoised(pipeline).fit(frame, noisy)
    assert (
        model.estimator_.score(frame, CLASSES)
        > 0.97
        > 0.75
        > pipeline.fit(frame, noisy).score(frame, CLASSES)
    )
    assert_array_equal(model.predict(frame), model.estimator_.predict(frame))
    assert model.label_error_proba_.mean() == pytest.approx(np.mean(noisy != CLASSES), abs=0.03)


def test_a_weak_model_invents_no_noise():
    images, digits = (part[:700] for part in load_digits(return_X_y=True))
    assert np.sum(denoised(DecisionTreeClassifier()).fit(images, digits).label_error_proba_ > 0.9) < 8
    with pytest.warns(UserWarning, match="as sure where they are wrong"):
        alone = denoised(DecisionTreeClassifier(), refit=False).fit(images, digits)
    assert alone.label_error_proba_.max() < 0.01
    assert not hasattr(alone, "estimator_")


def test_the_refitted_probabilities_are_calibrated():
    features, y = make_blobs(3000, n_features=4, cluster_std=6, random_state=0)
    model = denoised(DecisionTreeClassifier()).fit(features[:1500], y[:1500])
    sureness = model.predict_proba(features[1500:]).max(axis=1).mean()
    assert sureness == pytest.approx(
        model.score(features[1500:], y[1500:]), abs=0.07
    )  # the tree itself says 1


def test_tags_get_one_refitted_copy_each():
    refitted = denoised().fit(X, MISSING).estimator_
    assert [type(model) for model in refitted.estimators_] == [LogisticRegression] * 3
    assert f1_score(Y, refitted.predict(X), average="micro") > 0.93


def test_macro_f1_gives_a_rare_tag_a_lower_threshold():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(6000, 2))
    tags = (features + rng.logistic(0, 0.6, features.shape) > [0, 3]).astype(int)
    model = denoised(threshold="macro_f1", noise="missing").fit(features, tags)
    proba = model.predict_proba(features)
    assert_array_equal(model.predict(features), proba > model.threshold_)
    assert_array_equal(model.false_positive_rate_, 0)
    best = np.max([f1_score(tags, proba > cut, average=None) for cut in np.linspace(0.05, 0.6, 12)], axis=0)
    assert_allclose(f1_score(tags, model.predict(features), average=None), best, atol=0.02)
    assert model.threshold_[1] < 0.25 < model.threshold_[0]


def test_the_f1_threshold_is_half_the_best_f1_however_high():
    model = denoised(threshold="f1").fit(X, Y)
    assert 0.45 < model.threshold_ < 0.5


def test_flips_that_outnumber_rare_tags():
    rng = np.random.default_rng(1)
    share = 1 / np.arange(1, 31)
    tags = np.eye(30, dtype=int)[rng.choice(30, 700, p=share / share.sum())]
    words = np.hstack([tags.repeat(3, axis=1) * (rng.random((700, 90)) < 0.7), rng.random((700, 600)) < 0.01])
    model = denoised(None, cv=3, threshold="f1").fit(words[:350], tags[:350] ^ (rng.random((350, 30)) < 0.2))
    assert model.false_positive_rate_.mean() == pytest.approx(0.2, abs=0.04)
    assert model.predict(words[350:]).mean() < 3 * tags.mean()


@pytest.mark.filterwarnings("error")
def test_several_votes_count_as_their_majority():
    votes = Votes(np.column_stack([CLASSES, CLASSES, CLASSES[::-1]]))
    expected = denoised().fit(BLOBS, CLASSES).label_proba_
    assert denoised().fit(BLOBS, votes).label_proba_ == pytest.approx(expected)


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(), DecisionTreeClassifier()], ids=str)
@pytest.mark.filterwarnings("ignore:The held-out scores")
def test_tags_are_predicted_as_the_refitted_estimator_predicts_them(estimator):
    words, tags = make_multilabel_classification(600, n_features=30, n_classes=6, random_state=0)
    model = denoised(estimator).fit(words[:300], tags[:300])
    assert_array_equal(model.predict(words[300:]), model.estimator_.predict(words[300:]))


def test_a_class_that_one_fold_holds_alone_does_not_flatten_the_probabilities():
    model = denoised().fit(BLOBS, CLASSES, groups=np.where(CLASSES == 2, 0, 1 + np.arange(900) % 5))
    assert model.predict_proba(BLOBS).max(axis=1).mean() > 0.95


class Picky(LogisticRegression):
    def fit(self, X, y):
        if np.unique(y, return_counts=True)[1].min() < 10:
            raise ValueError("Too few rows.")
        self.trained_on_ = (X, y)
        return super().fit(X, y)


def test_a_class_that_became_too_small_for_the_estimator_keeps_its_given_labels():
    features = np.vstack([BLOBS, [[0, -9]] * 5 + np.random.default_rng(0).normal(size=(5, 2))])
    labels = np.append(CLASSES, [3] * 5)
    labels[:30] = 3
    labels[30:90] = (labels[30:90] + 1) % 3
    model = denoised(Picky()).fit(features, labels)
    rows, classes = model.estimator_.trained_on_
    assert np.sum(classes == 3) == 35
    assert np.mean(model.predict(rows[classes < 3]) == classes[classes < 3]) > 0.98
    assert model.score(BLOBS, CLASSES) > 0.97
