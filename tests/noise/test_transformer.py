import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal
from scipy import sparse, stats
from sklearn.pipeline import make_pipeline

from sklearn_noisyml import NoisyLabelTransformer, Votes

RNG = np.random.default_rng(0)
TAGS = (RNG.random((4000, 3)) < 0.3).astype(int)
CLASSES = RNG.choice(["jazz", "pop", "rock", "classical"], 4000, p=[0.1, 0.2, 0.3, 0.4])
TARGETS = {
    "matrix": TAGS,
    "bool matrix": TAGS.astype(bool),
    "sparse": sparse.csr_matrix(TAGS),
    "sparse array": sparse.csc_array(TAGS.astype(np.float32)),
    "frame": pd.DataFrame(TAGS, columns=list("abc"), index=np.arange(4000)[::-1]),
    "nullable frame": pd.DataFrame(TAGS).astype({0: "Int8", 1: "boolean", 2: object}),
    "sparse frame": pd.DataFrame(TAGS).astype(pd.SparseDtype(int, 0)),
    "lists": TAGS.tolist(),
    "binary": TAGS[:, 0],
    "signs": 2 * TAGS[:, 0] - 1,
    "strings": CLASSES,
    "list of strings": CLASSES.tolist(),
    "series": pd.Series(CLASSES, name="genre"),
    "categorical series": pd.Series(CLASSES, dtype="category"),
    "categorical": pd.Categorical(CLASSES),
    "class columns": RNG.integers(5, size=(4000, 2)),
    "mixed frame": pd.DataFrame({"genre": CLASSES, "loud": TAGS[:, 0]}),
}


def dense(y):
    return y.toarray() if sparse.issparse(y) else np.array(y)


def assert_rate(changed, rate):
    low, high = stats.binom.interval(0.9999, changed.size, rate)
    assert low <= changed.sum() <= high


@pytest.mark.parametrize("rate", [0, 0.1, 0.6, 1])
@pytest.mark.parametrize("kind", TARGETS)
def test_delivers_the_rate_asked_for_in_the_same_container(kind, rate):
    y, before = TARGETS[kind], dense(TARGETS[kind])
    noise = NoisyLabelTransformer(rate, random_state=0)
    noisy = noise.fit_transform(y)
    assert_rate(dense(noisy) != before, rate)
    assert_array_equal(noise.flip_mask(y), dense(noisy) != before)
    assert_array_equal(dense(y), before)
    assert type(noisy) is type(y)
    if isinstance(y, pd.DataFrame):
        assert noisy.dtypes.equals(y.dtypes)
        assert noisy.index.equals(y.index)
    elif not isinstance(y, list):
        assert noisy.dtype == y.dtype
        assert getattr(noisy, "name", None) == getattr(y, "name", None)


def test_one_sided_rates_override_label_by_label():
    noisy = NoisyLabelTransformer(0.1, false_negative_rate=[0, 0.5, 1], random_state=0).fit_transform(TAGS)
    for j, fn in enumerate([0, 0.5, 1]):
        assert_rate(noisy[TAGS[:, j] == 1, j] == 0, fn)
        assert_rate(noisy[TAGS[:, j] == 0, j] == 1, 0.1)


def test_wrong_classes_are_even_over_the_others():
    noisy = NoisyLabelTransformer(0.6, random_state=0).fit_transform(CLASSES)
    for other in ("jazz", "pop", "classical"):
        assert_rate(noisy[np.equal(CLASSES, "rock")] == other, 0.2)


def test_transition_matrix_has_a_row_for_each_true_class():
    matrix = np.array([[0.7, 0.3, 0], [0, 1, 0], [0.1, 0.4, 0.5]])
    y = np.arange(6000) % 3
    noisy = NoisyLabelTransformer(transition_matrix=matrix, random_state=0).fit_transform(y)
    for (true, seen), rate in np.ndenumerate(matrix):
        assert_rate(noisy[y == true] == seen, rate)


@given(arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.sampled_from([0, 1, np.nan])))
def test_rate_one_inverts_any_matrix_and_leaves_nan(Y):
    assert_array_equal(NoisyLabelTransformer(1.0).fit_transform(Y), 1 - Y)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_missing_classes_stay_missing(missing):
    noisy = NoisyLabelTransformer(1.0).fit_transform(["a", missing, "b"])
    assert noisy[::2] == ["b", "a"]
    assert pd.isna(noisy[1])


def test_a_longer_class_name_is_not_cut():
    noise = NoisyLabelTransformer(1.0).fit(np.array(["a", "long"]))
    assert noise.transform(np.array(["a"])).tolist() == ["long"]


def test_a_seed_repeats_and_errors_are_nested():
    low, again, high, other = (
        NoisyLabelTransformer(rate, random_state=seed).fit_transform(CLASSES) != CLASSES
        for rate, seed in [(0.1, 0), (0.1, 0), (0.3, 0), (0.1, 1)]
    )
    assert_array_equal(low, again)
    assert high[low].all()
    assert (low != other).any()


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({"noise_rate": 30}, TAGS, r"noise_rate must lie in \[0, 1\]"),
        ({"noise_rate": np.nan}, TAGS, "noise_rate must lie"),
        ({"false_positive_rate": -0.1}, TAGS, "false_positive_rate must lie"),
        ({"noise_rate": [0.1, 0.2]}, TAGS, "3 label column"),
        ({"false_negative_rate": 0.1}, CLASSES, "exactly two classes"),
        ({"transition_matrix": np.eye(3)}, CLASSES, "4 classes"),
        ({"transition_matrix": np.ones((4, 4))}, CLASSES, "sum to 1"),
        ({}, ["a", "a"], "only one class"),
        ({}, [[0.5, 1.5]], "Pipeline.*NoisyLabelClassifier"),
        ({}, Votes([["a", "b"], ["a", "a"]]), "make_votes"),
    ],
)
def test_bad_input_names_the_cause(settings, y, message):
    with pytest.raises(ValueError, match=message):
        NoisyLabelTransformer(**settings).fit(y)


def test_use_as_a_feature_transformer_warns():
    with pytest.warns(UserWarning, match="Pipeline.*NoisyLabelClassifier"):
        NoisyLabelTransformer().fit_transform(TAGS, CLASSES)


def test_unseen_classes_and_unseeded_masks_are_refused():
    noise = NoisyLabelTransformer().fit(["a", "b"])
    with pytest.raises(ValueError, match=r"\['c'\]"):
        noise.transform(["c"])
    with pytest.raises(ValueError, match="integer random_state"):
        noise.flip_mask(["a"])


@pytest.mark.parametrize(
    "container", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, sparse.lil_matrix]
)
@pytest.mark.parametrize("values", [[False, True], [0, 1, np.nan], [0, 1, 2], [-1, 0, 1]], ids=str)
def test_a_sparse_matrix_gets_the_noise_of_its_dense_copy(container, values):
    dense = np.random.default_rng(0).choice(values, size=(60, 4))
    noise = NoisyLabelTransformer([0, 0.2, 0.5, 1], random_state=0)
    noisy = noise.fit_transform(container(dense))
    assert (type(noisy), noisy.dtype) == (container, dense.dtype)
    assert noisy.nnz == np.count_nonzero(noisy.toarray())
    assert_array_equal(noise.flip_mask(container(dense)), noise.flip_mask(dense))
    assert_array_equal(noisy.toarray(), noise.fit_transform(dense))


def test_masked_labels_are_missing_and_no_class():
    labels = np.ma.masked_equal([0, 1, -1, 1], -1)
    assert NoisyLabelTransformer(1).fit_transform(labels).tolist() == [1, 0, None, 0]
    assert labels.tolist() == [0, 1, None, 1]


def test_a_transition_matrix_is_read_by_its_names():
    matrix = pd.DataFrame([[0, 1, 0], [0, 0, 1], [1, 0, 0]], index=["c", "a", "b"], columns=["b", "a", "c"])
    transformer = NoisyLabelTransformer(transition_matrix=matrix)
    assert transformer.fit_transform(["a", "b", "c"]) == ["c", "b", "a"]
    assert transformer.fit_transform(["a", "b"]) == ["c", "b"]
    with pytest.raises(ValueError, match=r"rows of transition_matrix.* do not match"):
        transformer.fit(["a", "b", "d"])


def test_rates_are_matched_to_the_tags_by_name():
    tags = pd.DataFrame({"calm": [1, 1], "loud": [1, 1]})
    noisy = NoisyLabelTransformer(false_negative_rate=pd.Series({"loud": 1, "calm": 0})).fit_transform(tags)
    assert noisy.to_dict("list") == {"calm": [1, 1], "loud": [0, 0]}


@pytest.mark.parametrize(("rate", "kept"), [("false_negative_rate", 0), ("false_positive_rate", 1)])
def test_one_kind_of_error_comes_without_the_other(rate, kept):
    labels = np.arange(1000) % 2
    assert (NoisyLabelTransformer(**{rate: 1}, random_state=0).fit_transform(labels) == kept).all()


@pytest.mark.parametrize(
    "X",
    [
        np.eye(4, dtype=int),
        np.full((4, 2), 0.3),
        ["a", "b", "c", "d"],
        pd.Series(list("abcd")),
        sparse.eye(4, format="csr"),
    ],
)
def test_features_pass_scikit_learns_pipeline_untouched(X):
    pipeline = make_pipeline(NoisyLabelTransformer(1.0), "passthrough")
    with pytest.warns(UserWarning, match=r"use sklearn_noisyml\.Pipeline"):
        assert pipeline.fit_transform(X, [0, 1, 0, 1]) is X
    assert pipeline[0].transform(X) is X


def test_blank_text_is_no_class():
    assert NoisyLabelTransformer(1.0).fit_transform(["a", "", "b", " "]) == ["b", "", "a", " "]
