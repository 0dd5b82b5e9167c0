import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_noisyml import NoisyLabelTransformer, RobustMultiLabelNet, make_pipeline

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 4))
Y = np.where(RNG.random((400, 4)) < 0.1, np.nan, X > [0, 0.5, 1, 1.5])
Y[:5] = np.nan


def net(*args, **settings):
    small = {"hidden_layer_sizes": 8, "max_iter": 3, "learning_rate_init": 0.05, "random_state": 0}
    return RobustMultiLabelNet(*args, **{**small, **settings})


@pytest.mark.parametrize("loss", ["mae", "corrected"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_sparse_tags_give_what_dense_ones_do(loss):
    dense, model = net(loss).fit(X, Y), net(loss, sparse_output=True).fit(X, sparse.coo_matrix(Y))
    assert_array_equal(model.predict_proba(X), dense.predict_proba(X))
    predicted = model.predict(X).toarray()
    assert_array_equal(predicted, dense.predict(X))
    right = ((predicted == Y) | np.isnan(Y)).all(axis=1)[5:]
    assert model.score(X, sparse.csr_array(Y)) == dense.score(X, Y) == right.mean()


def test_no_step_makes_all_the_tags_dense(monkeypatch):
    n_rows, sizes = 6000, []
    tags = sparse.csr_array((np.ones(n_rows), (np.arange(n_rows), np.arange(n_rows) % 400)))
    for cls in (sparse.csr_array, sparse.csc_array, sparse.coo_array):
        dense = cls.toarray
        monkeypatch.setattr(cls, "toarray", lambda self, f=dense: sizes.append(self.shape[0]) or f(self))
    features = RNG.normal(size=(n_rows, 2))
    noise = NoisyLabelTransformer(0, false_negative_rate=0.3)
    model = make_pipeline(noise, net("corrected", false_negative_rate=0.3, max_iter=1, sparse_output=True))
    model.fit(features, tags).score(features, tags)
    assert sparse.issparse(model.predict(features))
    assert max(sizes) < n_rows / 4


def test_a_tag_that_is_stored_twice_is_named():
    twice = sparse.coo_array(([1, 1, 1], ([0, 7, 7], [0, 2, 2])), shape=(400, 3))
    with pytest.raises(ValueError, match="holds 2 at row 7, label 2"):
        net().fit(X, twice)


def test_the_default_loss_learns_hundreds_of_rare_tags_in_a_few_epochs():
    rng, tag = np.random.default_rng(0), np.arange(3000) % 300
    features = rng.normal(size=(300, 32))[tag] + rng.normal(scale=0.2, size=(3000, 32))
    tags = sparse.csr_array((np.ones(3000), (np.arange(3000), tag)))
    model = RobustMultiLabelNet(max_iter=14, learning_rate_init=0.005, random_state=0).fit(features, tags)
    assert model.score(features, tags) > 0.9
