import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler

from sklearn_noisyml import NoisyLabelClassifier, NoisyLabelTransformer, Pipeline, make_pipeline

X, y = make_blobs(100, centers=[(-9, 0), (9, 0)], random_state=0)


class Recorder(TransformerMixin, BaseEstimator):
    def fit(self, X, y, extra=None):
        self.y_, self.extra_ = y, extra
        return self

    def transform(self, X):
        return X


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (
            make_pipeline(StandardScaler(), NoisyLabelTransformer(), LogisticRegression()),
            "noisylabeltransformer",
        ),
        (
            sklearn.pipeline.Pipeline(
                [("last", NoisyLabelClassifier(LogisticRegression(), NoisyLabelTransformer()))]
            ),
            "last__noise",
        ),
    ],
)
def test_a_search_corrupts_the_training_folds_only(model, name):
    # Had the test folds been inverted too, both scores would be 1.
    search = GridSearchCV(model, {f"{name}__noise_rate": [0, 1]}).fit(X, y)
    assert_array_equal(search.cv_results_["mean_test_score"], [1, 0])


@pytest.mark.parametrize("cached", [False, True])
def test_only_later_steps_see_the_noise(cached, tmp_path):
    flip = NoisyLabelTransformer
    steps = StandardScaler(), flip(1.0), Recorder(), flip(1.0), Recorder()
    pipe = make_pipeline(*steps, memory=str(tmp_path) if cached else None)
    assert_allclose(pipe.fit_transform(X, y), (X - X.mean(axis=0)) / X.std(axis=0))
    assert_array_equal(pipe[2].y_, 1 - y)
    assert_array_equal(pipe[4].y_, y)
    assert_allclose(pipe[:2].transform(X), pipe.transform(X))


def test_noise_as_the_first_step_is_invisible_from_outside():
    frame = pd.DataFrame(X, columns=["a", "b"])
    pipe = make_pipeline(NoisyLabelTransformer(), StandardScaler(), LogisticRegression()).set_output(
        transform="pandas"
    )
    pipe.fit(frame, y)
    assert pipe.n_features_in_ == 2
    assert pipe.feature_names_in_.tolist() == pipe[:-1].get_feature_names_out().tolist() == ["a", "b"]
    assert not hasattr(pipe, "fit_transform")


def test_fit_parameters_reach_their_steps():
    pipe = Pipeline([("a", Recorder()), ("noise", NoisyLabelTransformer()), ("b", Recorder())])
    pipe.fit(X, y, a__extra=1, b__extra=2)
    assert (pipe["a"].extra_, pipe["b"].extra_) == (1, 2)
    with pytest.raises(ValueError, match="c__extra"):
        pipe.fit(X, y, c__extra=1)


def test_routed_metadata_is_transformed_by_steps_before_the_noise():
    with sklearn.config_context(enable_metadata_routing=True):
        steps = StandardScaler(), NoisyLabelTransformer(), Recorder().set_fit_request(extra=True)
        pipe = make_pipeline(*steps, transform_input=["extra"]).fit(X, y, extra=X[:3])
    assert_allclose(pipe[-1].extra_, pipe[0].transform(X[:3]))


def test_the_classifier_routes_aliased_weights():
    weight = np.linspace(0.1, 2, 100)
    with sklearn.config_context(enable_metadata_routing=True):
        inner = LogisticRegression().set_fit_request(sample_weight="w")
        model = NoisyLabelClassifier(inner, NoisyLabelTransformer(0)).fit(X, y, w=weight)
    assert_allclose(model.estimator_.coef_, LogisticRegression().fit(X, y, weight).coef_)


def test_noise_that_nothing_would_see_is_refused():
    with pytest.raises(ValueError, match="later step"):
        make_pipeline(StandardScaler(), NoisyLabelTransformer()).fit(X, y)
