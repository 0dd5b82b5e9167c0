from itertools import product

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from sklearn_noisyml.losses import BCELoss, CorrectedLoss, GCELoss, MAELoss, MSELoss

Y = np.array([[1.0, 0, 0], [0, 1, 1]])
PREDICTIONS = np.random.default_rng(0).uniform(0.02, 0.98, size=(5, 2, 3))


def entries(loss, p, y, **settings):
    return loss(reduction="none", **settings)(torch.tensor(p), torch.tensor(y)).numpy()


def noisy_risk(loss, p, eta):
    """The exact expectation over all 64 ways to flip Y."""
    flips = np.reshape(list(product([0, 1], repeat=Y.size)), (-1, *Y.shape))
    return sum(np.where(f, eta, 1 - eta).prod() * entries(loss, p, np.abs(Y - f)).sum() for f in flips)


@pytest.mark.parametrize("eta", [np.full(3, 0.3), np.array([0.05, 0.2, 0.45])])
@pytest.mark.parametrize("loss", [MAELoss, BCELoss, MSELoss])
def test_only_mae_turns_the_risk_into_a_multiple_plus_a_constant(loss, eta):
    rest = [noisy_risk(loss, p, eta) - ((1 - 2 * eta) * entries(loss, p, Y)).sum() for p in PREDICTIONS]
    if loss is MAELoss:
        assert_allclose(rest, len(Y) * eta.sum(), rtol=1e-12)
    else:
        assert np.ptp(rest) > 0.05


def test_each_loss_is_its_formula():
    p = PREDICTIONS[0]
    given = np.where(Y, p, 1 - p)
    assert_allclose(entries(MAELoss, p, Y), np.abs(Y - p))
    assert_allclose(entries(MSELoss, p, Y), (Y - p) ** 2)
    assert_allclose(entries(BCELoss, p, Y), -np.log(given))
    assert_allclose(entries(GCELoss, p, Y), (1 - given**0.7) / 0.7)
    fn = np.array([0, 0.3, 0.6])
    seen = 0.1 + (0.9 - fn) * p
    corrected = entries(CorrectedLoss, p, Y, noise_rate=0.1, false_negative_rate=fn)
    assert_allclose(corrected, -np.log(np.where(Y, seen, 1 - seen)), rtol=1e-5)


@pytest.mark.parametrize("loss", [MAELoss, MSELoss, BCELoss, GCELoss, CorrectedLoss])
def test_unknown_labels_add_no_loss_and_no_gradient(loss):
    p = torch.tensor([[0.3, 0.8]], requires_grad=True)
    value = loss()(p, torch.tensor([[1.0, np.nan]]))
    value.backward()
    assert value.item() == pytest.approx(loss()(p[:, :1], torch.ones(1, 1)).item())
    assert p.grad[0, 1] == 0


def test_bad_input_names_the_cause():
    with pytest.raises(ValueError, match="below 1"):
        CorrectedLoss(0.5)
    with pytest.raises(ValueError, match="rates for 2 labels"):
        CorrectedLoss([0.1, 0.2])(torch.full((1, 3), 0.5), torch.ones(1, 3))
    with pytest.raises(ValueError, match="sigmoid"):
        MAELoss()(torch.tensor([2.0]), torch.ones(1))


def test_labels_of_minus_one_are_refused():
    with pytest.raises(ValueError, match="target must hold 0, 1"):
        entries(MAELoss, PREDICTIONS[0], 2 * Y - 1)


def test_the_rates_follow_the_outputs_to_their_device():
    outputs = torch.zeros(2, 3, device="meta")
    assert CorrectedLoss(0.1)._entries(outputs, outputs).is_meta
