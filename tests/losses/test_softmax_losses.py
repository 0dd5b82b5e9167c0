from functools import partial

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.special import softmax

from sklearn_noisyml.losses import SoftmaxCorrectedLoss, SoftmaxGCELoss, SoftmaxMAELoss, SoftmaxMSELoss

LOGITS = 2 * np.random.default_rng(0).normal(size=(5, 3))
y = np.array([0, 2, 1, 1, 0])
TRANSITIONS = np.array([[0.7, 0.3, 0], [0, 0.8, 0.2], [0.1, 0, 0.9]])
LOSSES = [SoftmaxMAELoss, SoftmaxMSELoss, SoftmaxGCELoss, partial(SoftmaxCorrectedLoss, TRANSITIONS)]


def rows(loss, labels):
    return loss(reduction="none")(torch.tensor(LOGITS), torch.tensor(labels)).numpy()


def test_each_loss_is_its_formula():
    p, one_hot = softmax(LOGITS, axis=1), np.eye(3)[y]
    formulas = [
        np.abs(one_hot - p).sum(axis=1),
        ((one_hot - p) ** 2).sum(axis=1),
        (1 - p[range(5), y] ** 0.7) / 0.7,
        -np.log((p @ TRANSITIONS)[range(5), y]),
    ]
    assert_allclose([rows(loss, y) for loss in LOSSES], formulas, rtol=1e-5)


@pytest.mark.parametrize("loss", LOSSES)
def test_only_mae_sums_to_a_constant_over_the_labels(loss):
    """That symmetry is the condition of Ghosh, Kumar and Sastry for tolerating even noise."""
    total = sum(rows(loss, np.full(5, label)) for label in range(3))
    assert (np.ptp(total) < 1e-12) == (loss is SoftmaxMAELoss)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_autocast_costs_no_precision(loss, dtype):
    logits = torch.tensor(np.vstack([LOGITS[1:], [6e4, -6e4, 0]]), dtype=dtype, requires_grad=True)
    with torch.autocast("cpu", dtype=dtype):
        value = loss()(logits, torch.tensor(y + 1) % 3)
    value.backward()
    assert value == loss()(logits.float(), torch.tensor(y + 1) % 3)
    assert logits.grad.isfinite().all()


def test_padding_and_further_axes_work_as_in_torchs_cross_entropy():
    logits = torch.tensor(LOGITS.T)[None]
    labels = torch.tensor([[0, 2, -100, 1, -100]])
    expected = torch.nn.functional.cross_entropy(logits, labels)
    assert SoftmaxCorrectedLoss(torch.eye(3))(logits, labels) == pytest.approx(expected)


def test_bad_input_names_the_cause():
    with pytest.raises(ValueError, match="integer classes"):
        SoftmaxMAELoss()(torch.zeros(2, 3), torch.zeros(2, 3))
    with pytest.raises(ValueError, match="has 3 classes, but the logits have 4"):
        SoftmaxCorrectedLoss(TRANSITIONS)(torch.zeros(2, 4), torch.zeros(2, dtype=int))


@pytest.mark.parametrize("loss", LOSSES)
def test_minus_one_is_not_taken_for_the_last_class(loss):
    with pytest.raises((IndexError, RuntimeError), match="out of"):
        rows(loss, y - 1)
