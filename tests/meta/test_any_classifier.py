"""Both wrappers treat a classifier as it behaves alone."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import make_blobs
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier, VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import all_estimators, get_tags
from xgboost import XGBClassifier

from sklearn_noisyml import CrowdClassifier, DenoisedClassifierCV, NoisyLabelTransformer
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.inspection import consensus_report

wrappers = pytest.mark.parametrize("Wrapper", [CrowdClassifier, DenoisedClassifierCV])
X, CODES = make_blobs(150, centers=8 * np.eye(3) + 4, random_state=0)
X, Y = X.round().clip(0), np.array(["ash", "elm", "oak"])[CODES]  # counts suit naive Bayes too
NOISY = NoisyLabelTransformer(0.1, random_state=0).fit_transform(Y)
WEIGHT = np.linspace(0.5, 1.5, 150)


def stock_classifiers():
    inner = LogisticRegression()
    arguments = {"estimator": inner, "estimators": [("a", inner)], "voting": "soft", "cv": 2}
    arguments |= {
        "n_estimators": 10,
        "Cs": 2,
        "thresholds": 5,
        "radius": 6.0,
        "min_categories": 20,
        "nu": 0.3,
    }
    for name, cls in all_estimators("classifier"):
        wanted = {key: value for key, value in arguments.items() if key in cls._get_param_names()}
        yield pytest.param(cls(**wanted) if name != "ClassifierChain" else cls(inner), id=name)


def resampling_pipeline():
    try:
        from imblearn import over_sampling, pipeline
    except ImportError as error:  # it often lags behind a new scikit-learn
        return pytest.param(None, marks=pytest.mark.skip(reason=f"imbalanced-learn does not import: {error}"))
    return pipeline.make_pipeline(over_sampling.SMOTE(k_neighbors=2), LogisticRegression())


class ColumnPredictor(ClassifierMixin, BaseEstimator):
    """Predicts a column, as CatBoost does."""

    def fit(self, X, y):
        self.model_ = LogisticRegression().fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, X):
        return self.model_.predict_proba(X)

    def predict(self, X):
        return self.model_.predict(X)[:, None]


@pytest.mark.parametrize(
    "estimator",
    [
        *stock_classifiers(),
        XGBClassifier(n_estimators=5, n_jobs=1),
        LGBMClassifier(n_estimators=10, min_child_samples=5, n_jobs=1, verbose=-1),
        resampling_pipeline(),
        ColumnPredictor(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.filterwarnings("ignore")
def test_every_classifier_is_as_good_inside_as_alone(estimator):
    tags = get_tags(estimator)
    truth, noisy = Y, NOISY
    if not tags.target_tags.single_output:
        truth, noisy = (np.equal.outer(y, ["ash", "elm"]).astype(int) for y in (Y, NOISY))
    elif not tags.classifier_tags.multi_class:
        truth, noisy = Y == "ash", NOISY == "ash"
    codes = np.unique(noisy, return_inverse=True)[1].reshape(noisy.shape)
    alone = clone(estimator).fit(X, codes).predict(X).reshape(noisy.shape)
    alone = np.mean(np.unique(noisy)[alone.astype(int)] == truth)
    for wrapper, y in [
        (DenoisedClassifierCV(estimator, cv=2, random_state=0), noisy),
        (CrowdClassifier(estimator, cv=2, max_iter=1, random_state=0), make_votes(noisy, error_rates=[0])),
    ]:
        predicted = wrapper.fit(X, y).predict(X)
        assert predicted.shape == truth.shape
        assert np.mean(predicted == truth) > min(alone, 0.95) - 0.1


@wrappers
def test_a_class_of_one_row_does_not_upset_xgboost(Wrapper):
    y = np.where(np.arange(150) == 0, "box", Y)
    model = Wrapper(XGBClassifier(n_estimators=5, n_jobs=1), cv=2).fit(X, y)
    assert model.score(X, Y) > 0.95
    assert model.predict_proba(X).shape == (150, 4)


def test_equal_rows_count_for_the_size_of_a_leaf():
    bits = np.random.default_rng(0).integers(2, size=(600, 2))
    votes = make_votes(bits[:, 0] & bits[:, 1], error_rates=[0.1, 0.2], random_state=0)
    model = CrowdClassifier(HistGradientBoostingClassifier(max_iter=15), cv=2).fit(bits, votes)
    assert model.score(bits, bits[:, 0] & bits[:, 1]) == 1


@wrappers
@pytest.mark.filterwarnings("ignore:The held-out scores")
def test_balanced_class_weights_still_find_the_rare_class(Wrapper):
    rng = np.random.default_rng(0)
    marker = rng.integers(3, size=(2000, 1))
    y = (rng.random(2000) < np.where(marker[:, 0] == 0, 0.3, 0.01)).astype(int)
    model = Wrapper(DecisionTreeClassifier(class_weight="balanced"), cv=2, random_state=0).fit(marker, y)
    assert recall_score(y, model.predict(marker)) > 0.85


@wrappers
def test_class_weights_name_the_users_classes(Wrapper):
    model = Wrapper(LogisticRegression(class_weight={"ash": 0, "elm": 1, "oak": 1}), cv=2).fit(X, Y)
    assert set(model.estimator_.predict(X)) == {"elm", "oak"}


@wrappers
@pytest.mark.parametrize("inner", [LogisticRegression(), SVC(decision_function_shape="ovo")], ids=str)
def test_a_frozen_model_scores_without_being_refitted(Wrapper, inner):
    features, y = make_blobs(600, centers=4 * np.eye(3), random_state=0)
    noisy, trained = (
        NoisyLabelTransformer(0.15, random_state=0).fit_transform(y),
        clone(inner).fit(features[:150], y[:150]),
    )
    before = trained.decision_function(features)
    model = Wrapper(FrozenEstimator(trained)).fit(features[150:], noisy[150:])
    assert np.mean(model.labels_ == y[150:]) > 0.95
    assert model.score(features, y) > 0.97
    assert_array_equal(trained.decision_function(features), before)
    assert clone(model).fit(features[y < 2], y[y < 2]).classes_.tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="frozen model's classes"):
        Wrapper(FrozenEstimator(trained)).fit(X, Y)


@wrappers
def test_scores_per_pair_are_not_taken_for_scores_per_class(Wrapper):
    model = Wrapper(make_pipeline(StandardScaler(), SVC(decision_function_shape="ovo")), cv=2).fit(X, NOISY)
    assert np.mean(model.classes_[model.decision_function(X).argmax(axis=1)] == Y) > 0.97


@wrappers
def test_a_precomputed_kernel(Wrapper):
    assert Wrapper(SVC(kernel="precomputed", C=0.01), cv=3).fit(X @ X.T, NOISY).score(X @ X.T, Y) > 0.95


@wrappers
@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        AdaBoostClassifier(n_estimators=5),
        make_pipeline(StandardScaler(), LogisticRegression()),
        VotingClassifier([("a", LogisticRegression())], voting="soft"),
        OneVsRestClassifier(LogisticRegression()),
        GridSearchCV(make_pipeline(StandardScaler(), LogisticRegression()), {}, cv=2),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.filterwarnings("ignore")
def test_weights_reach_the_classifier(Wrapper, routing, estimator):
    """Every row stands twice, and only the weights tell which of its two labels is meant."""
    twice, labels = np.vstack([X, X]), np.append(Y, np.roll(["ash", "elm", "oak"], 1)[CODES])
    for weight, expected in [([1.5, 0.001], labels[:150]), ([0.001, 1.5], labels[150:])]:
        with config_context(enable_metadata_routing=routing):
            model = Wrapper(estimator, cv=2).fit(twice, labels, sample_weight=np.repeat(weight, 150))
        assert model.score(X, expected) > 0.9


@wrappers
def test_fractional_weights_are_relative_and_whole_ones_repeat(Wrapper):
    plain = Wrapper(LogisticRegression(), cv=2, random_state=0).fit(X, NOISY)
    assert_allclose(
        clone(plain).fit(X, NOISY, np.full(150, 1 / 150)).label_proba_, plain.label_proba_, atol=1e-4
    )
    neighbours = Wrapper(KNeighborsClassifier(), cv=None).fit(X, NOISY, sample_weight=1 + CODES % 2)
    assert neighbours.score(X, Y) > 0.95
    with pytest.raises(ValueError, match="whole numbers"):
        neighbours.fit(X, NOISY, sample_weight=WEIGHT)
    assert neighbours.score(X, Y) > 0.95  # the failed fit left the earlier one whole


class Listener(LogisticRegression):
    def fit(self, X, y, sample_weight=None, first_column=None, note=None):
        assert_array_equal(first_column, X[:, 0])
        self.note_ = note
        return super().fit(X, y, sample_weight)


@wrappers
def test_fit_parameters_are_cut_to_the_rows_and_routed(Wrapper):
    params, groups = {"first_column": X[:, 0], "note": "hello"}, np.arange(150) % 10
    assert Wrapper(Listener(), cv=2).fit(X, NOISY, **params).estimator_.note_ == "hello"
    with config_context(enable_metadata_routing=True):
        model = Wrapper(Listener().set_fit_request(first_column=True, note="other"), cv=GroupKFold(2))
        params = {
            "first_column": X[:, 0],
            "other": "routed",
            "groups": groups,
            "gold": np.where(groups, None, Y),
        }
        found = cross_validate(model, X, NOISY, cv=GroupKFold(2), params=params, return_estimator=True)
        assert [fitted.estimator_.note_ for fitted in found["estimator"]] == ["routed"] * 2
        with pytest.raises(TypeError, match="typo"):
            model.fit(X, NOISY, typo=1)


@wrappers
def test_raw_text(Wrapper):
    texts = pd.Series([f"a fine {tree} tree, number {i % 7}" for i, tree in enumerate(Y)])
    model = Wrapper(make_pipeline(TfidfVectorizer(), DecisionTreeClassifier()), cv=3).fit(texts, NOISY)
    assert_array_equal(model.estimator_.predict(list(texts)), Y)


@pytest.mark.parametrize("names", [["ash", "elm"], ["ash", "elm", "oak"]])
def test_scorers_take_named_tags(names):
    votes = make_votes(
        pd.DataFrame(np.equal.outer(Y, names), columns=names), error_rates=[0.05], random_state=0
    )
    model = CrowdClassifier(LogisticRegression(), cv=2)
    assert cross_val_score(model, X, votes, cv=KFold(2), scoring="average_precision").min() > 0.7
    assert model.fit(X, votes).classes_.tolist() == names


@wrappers
def test_reports_name_the_rows_by_the_index_of_X(Wrapper):
    model = Wrapper(LogisticRegression(), cv=2).fit(pd.DataFrame(X, index=np.arange(150) + 500), NOISY)
    assert consensus_report(model).index[0] == 500


def test_a_steps_own_weights_are_multiplied_with_the_beliefs():
    model, votes = (
        CrowdClassifier(make_pipeline(LogisticRegression()), cv=2),
        make_votes(Y, error_rates=[0.4], random_state=0),
    )
    weighted = clone(model).fit(X % 5, votes, logisticregression__sample_weight=np.ones(150))
    assert_allclose(weighted.predict_proba(X), model.fit(X % 5, votes).predict_proba(X))
