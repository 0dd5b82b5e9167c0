import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, get_scorer
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_noisyml import CrowdClassifier, DawidSkene, RobustMultiLabelNet, Votes
from sklearn_noisyml.datasets import make_votes

X, Y = make_blobs(300, centers=[[0, 0], [4, 0], [0, 4]], random_state=0)
RATES = np.array([0.1, 0.3, 0.5])
VOTES = make_votes(Y, error_rates=RATES, votes_per_item=1, random_state=0)
TAGS = pd.DataFrame({"right": Y == 1, "top": Y == 2, "far": Y > 0, "never": False}).astype(int)
TAG_VOTES = make_votes(TAGS, error_rates=[0.05, 0.2, 0.3], votes_per_item=1, random_state=0)


@parametrize_with_checks([CrowdClassifier(KNeighborsClassifier(1), cv=2, max_iter=1)])
@pytest.mark.filterwarnings("ignore")
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "estimator", [None, LinearSVC(), LinearDiscriminantAnalysis(), KNeighborsClassifier(15)]
)
def test_features_correct_lone_votes_and_measure_their_annotators(estimator):
    model = CrowdClassifier(estimator).fit(X, VOTES)
    assert np.mean(model.labels_ == Y) > 0.9 > 0.75 > np.mean(VOTES == Y)
    assert model.score(X, Y) > 0.93
    assert_allclose(np.einsum("akk->a", model.confusion_matrices_) / 3, 1 - RATES, atol=0.12)
    assert hasattr(model, "predict_proba") != isinstance(estimator, LinearSVC)


def test_a_classifier_that_memorises_noise_gets_no_say():
    noise = np.random.default_rng(0).normal(size=(300, 5))
    votes = make_votes(Y, error_rates=[0.1, 0.2, 0.3, 0.5], random_state=0)
    model = CrowdClassifier(KNeighborsClassifier(1)).fit(noise, votes)
    assert np.mean(model.labels_ == DawidSkene().fit_predict(votes)) > 0.98


def test_useless_features_do_not_erase_a_rare_class_or_tag():
    noise, y = np.random.default_rng(0).normal(size=(400, 3)), (np.arange(400) < 30).astype(int)
    assert np.mean(CrowdClassifier().fit(noise, y).labels_[:30]) > 0.9
    tags = make_votes(np.column_stack([y, np.arange(400) % 2]), error_rates=[0])
    assert np.mean(CrowdClassifier().fit(noise, tags).labels_[:30, 0]) > 0.9


def test_items_without_votes_are_labelled_and_gold_is_kept():
    votes = Votes([[None if i < 60 else label] for i, label in enumerate(VOTES)])
    model = CrowdClassifier().fit(X, votes, gold=[None] * 299 + [9])
    assert np.mean(model.labels_[:60] == Y[:60]) > 0.9
    assert model.labels_[-1] == model.classes_[-1] == 9
    assert model.predict_proba(X).shape == model.decision_function(X).shape == (300, 4)


def test_a_class_that_the_estimator_never_sees_keeps_its_column():
    model = CrowdClassifier(LinearDiscriminantAnalysis()).fit(X, Votes(np.column_stack([Y, Y, Y * 0 - 1])))
    assert_array_equal(model.predict_proba(X)[:, 0], 0)
    assert_array_equal(model.classes_[model.decision_function(X).argmax(axis=1)], model.predict(X))


def test_the_order_of_the_items_and_the_names_of_annotators_change_nothing():
    frame = VOTES.to_frame().sample(frac=1, random_state=0).assign(annotator=lambda f: -f["annotator"])
    votes = Votes.from_long(frame, item="item", annotator="annotator", label="label")
    first, second = CrowdClassifier().fit(X, VOTES), CrowdClassifier().fit(X[votes.items], votes)
    assert_allclose(first.label_proba_[votes.items], second.label_proba_, atol=1e-8)


def test_a_seed_repeats_in_parallel_and_leaves_the_global_generator_alone():
    state = np.random.get_state()[1:3]  # noqa: NPY002
    forest = ExtraTreesClassifier(3, min_samples_leaf=10)
    with parallel_config(backend="threading"):  # starting processes takes seconds
        first, second = (CrowdClassifier(forest, random_state=0, n_jobs=n).fit(X, VOTES) for n in (1, 2))
    assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    np.testing.assert_equal(np.random.get_state()[1:3], state)  # noqa: NPY002


def test_groups_stay_in_one_fold():
    groups = np.repeat(np.arange(150), 4)
    noise = np.random.default_rng(0).normal(size=(150, 4))[groups]
    noise += 1e-9 * np.arange(600)[:, None]  # exact copies would stay together by themselves
    model = CrowdClassifier(KNeighborsClassifier(1))
    leaky = model.fit(noise, Y[groups]).label_proba_.max(axis=1).mean()
    assert leaky > 0.99 > 0.95 > model.fit(noise, Y[groups], groups=groups).label_proba_.max(axis=1).mean()


def test_pipelines_get_texts_and_frames_as_they_are():
    texts = [["red apple", "green pear", "blue plum"][label] for label in Y]
    model = CrowdClassifier(make_pipeline(CountVectorizer(), MultinomialNB()))
    assert model.fit(texts, VOTES).score(texts, Y) == 1
    frame = pd.DataFrame({"text": texts, "x": X[:, 0]})
    model = CrowdClassifier(
        make_pipeline(make_column_transformer((OneHotEncoder(), ["text"])), LogisticRegression())
    )
    with config_context(enable_metadata_routing=True):
        assert model.fit(frame, VOTES).score(frame, Y) == 1


@pytest.mark.parametrize(
    "estimator",
    [
        None,
        GaussianNB(),
        RidgeClassifier(),
        KNeighborsClassifier(15),
        RobustMultiLabelNet(hidden_layer_sizes=(16,), input_dropout=0, learning_rate_init=0.03, max_iter=15),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_multi_label_votes(estimator):
    model = CrowdClassifier(estimator, cv=3, max_iter=2, random_state=0).fit(X, TAG_VOTES)
    assert model.classes_.tolist() == list(TAGS)
    assert model.confusion_matrices_.shape == (3, 4, 2, 2)
    floor = f1_score(TAGS, TAG_VOTES, average="micro") + 0.1
    assert f1_score(TAGS, model.labels_, average="micro") > floor
    assert f1_score(TAGS, model.predict(X), average="micro") > floor
    for method in ("predict_proba", "decision_function"):
        assert not hasattr(model, method) or getattr(model, method)(X).shape == TAGS.shape


def test_a_single_tag_is_still_a_matrix():
    model = CrowdClassifier(KNeighborsClassifier()).fit(X, make_votes(TAGS[["far"]], error_rates=[0]))
    assert model.predict(X).shape == model.predict_proba(X).shape == model.labels_.shape == (300, 1)


@pytest.mark.parametrize(("votes", "scoring"), [(VOTES, None), (TAG_VOTES, "f1_micro")])
def test_grid_search(votes, scoring):
    model = CrowdClassifier(LogisticRegression(), cv=2)
    search = GridSearchCV(model, {"estimator__C": [1e-6, 1]}, scoring=scoring, cv=2, error_score="raise")
    assert search.fit(X, votes).best_params_ == {"estimator__C": 1}


def test_the_round_limit_warns_and_verbose_shows_progress(capsys):
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        CrowdClassifier(max_iter=1, verbose=True).fit(X, VOTES)
    assert "Round 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, {"y": TAGS}, r"Votes\(y\)"),
        ({}, {"y": Y * 0}, "only one class"),
        ({}, {"X": X[1:]}, "299 rows.*300 items"),
        ({}, {"X": X * np.nan}, "NaN"),
        ({"cv": ShuffleSplit(2, random_state=0)}, {}, "never holds out"),
        ({"cv": [(np.arange(300), np.arange(300))]}, {}, "other rows to hold out"),
        ({"estimator": KNeighborsClassifier()}, {"sample_weight": np.linspace(0.5, 1, 300)}, "whole numbers"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_bad_input_is_named(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        CrowdClassifier(**options).fit(**{"X": X, "y": VOTES, **arguments})


def test_a_confusion_that_many_share_is_learnt_from_all_of_them():
    rng = np.random.default_rng(0)
    slips = (Y[:, None] == 0) & (rng.random((300, 200)) < 0.4)  # class 0 passes for class 1, never for 2
    seen = rng.random((300, 200)).argsort(axis=1) < 3
    model = CrowdClassifier().fit(X, Votes(np.where(seen, Y[:, None] + slips, np.nan)))
    _, to_1, to_2 = model.confusion_matrices_.mean(axis=0)[0]  # each annotator saw class 0 once or twice
    assert to_1 > 0.25 > 0.05 > to_2


@pytest.mark.parametrize("scale", [["low", "high"], ["low", "mid", "high"]])
def test_the_columns_of_an_ordinal_scale_are_sorted_as_scorers_expect(scale):
    position = np.arange(150) % len(scale)
    features = position[:, None] + np.random.default_rng(0).normal(0, 0.2, (150, 2))
    names = np.array(scale, dtype=object)
    table = np.column_stack([names[position], names[position], names[np.maximum(position - 1, 0)]])
    model = CrowdClassifier(cv=2).fit(features, Votes(table, scale="ordinal", classes=scale))
    assert model.classes_.tolist() == sorted(scale)
    for proba in (model.label_proba_, model.predict_proba(features)):
        assert np.mean(model.classes_[proba.argmax(axis=1)] == names[position]) > 0.95
    assert np.mean(model.predict(features) == names[position]) > 0.95
    assert (
        get_scorer("roc_auc" if len(scale) == 2 else "roc_auc_ovr")(model, features, names[position]) > 0.95
    )
    assert model.classes_[model.confusion_matrices_[2, 0].argmax()] == scale[-2]  # "high", one step down
