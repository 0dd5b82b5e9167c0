import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from sklearn_noisyml import RobustMultiLabelNet
from sklearn_noisyml.model_selection import robustness_curve

X, y = make_blobs(3000, centers=[(-9, 0), (9, 0)], random_state=0)


@pytest.mark.parametrize(("labels", "n_labels"), [(y, 1), (np.column_stack([y, 1 - y]), 2)])
def test_a_nearest_neighbour_is_right_when_its_labels_were_not_flipped(labels, n_labels):
    rates = np.array([0, 0.2, 1])
    train, test = robustness_curve(
        KNeighborsClassifier(1), X, labels, noise_rates=rates, cv=4, random_state=0
    )
    assert train.shape == test.shape == (3, 4)
    assert_allclose(test.mean(axis=1), (1 - rates) ** n_labels, atol=0.04)


def test_the_default_score_is_the_estimators_own():
    search = GridSearchCV(KNeighborsClassifier(), {}, scoring="neg_log_loss", cv=2)
    test = robustness_curve(search, X, y, noise_rates=[0], cv=2)[1]
    assert_allclose(test[0], cross_val_score(search, X, y, cv=2))


def test_unknown_and_sparse_labels_work():
    tags = np.column_stack([y, 1 - y])
    net = RobustMultiLabelNet(
        "bce", hidden_layer_sizes=(), max_iter=10, learning_rate_init=0.05, random_state=0
    )
    for labels in (sparse.csr_array(tags), np.where(np.arange(3000)[:, None] % 3 == [0, 1], np.nan, tags)):
        assert robustness_curve(net, X, labels, noise_rates=[0], cv=2)[1].min() > 0.99


@pytest.mark.parametrize("rates", [0.1, [], [0, 30]])
def test_bad_rates_are_refused(rates):
    with pytest.raises(ValueError, match="noise_rates"):
        robustness_curve(KNeighborsClassifier(), X, y, noise_rates=rates)
