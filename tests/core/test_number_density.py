import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from sklearn_noisyml._core import _priors
from sklearn_noisyml._core._numbers._density import Density, Points
from sklearn_noisyml._core._numbers._scale import Scale

SCALE = Scale(size=1.0, step=1e-9, point=np.nan, bulk=(0, 1), bend=2.0, center=0.3, spread=0.8)


def density(*parameters):
    return Density(*np.reshape(parameters, (5, 1, 1)))


def test_without_skew_it_is_students_t_on_the_scale():
    values = np.array([[-3.0, 0, 0.5, 40]])
    expected = stats.t.logpdf(SCALE.forward(values), _priors.NUMBER_FREEDOM, 0.2, 0.5)
    found = density(0.2, np.log(0.5), -50, 0, 0).log_at(Points.of(values, SCALE))[0]
    assert_allclose(found, expected - np.log(0.8 * np.hypot(values, 2)))


def test_the_skewed_density_sums_to_one_and_has_its_moments():
    values, skewed = np.linspace(-20, 40, 60_001), density(0.2, np.log(0.2), -50, 0.4, 3)
    mass = np.exp(skewed.log_at(Points.of(values[None], SCALE))[0][0]) / 1000
    mean, std = skewed.moments(SCALE, np.array([-20, 40]))
    assert mass.sum() == pytest.approx(1, abs=1e-6)
    assert mean[0] == pytest.approx(mass @ values, rel=0.01)
    assert std[0] == pytest.approx(np.sqrt(mass @ (values - mass @ values) ** 2), rel=0.06)


def test_the_derivatives_match_finite_differences():
    scale = Scale(size=1.0, step=1.0, point=0.0, bulk=(0, 1), bend=2.0)
    points, at = Points.of(np.array([[-3.0, 0, 1, 40]]), scale), np.array([0.2, -0.5, -1, 0.3, 0.4])
    for step, found in zip(1e-6 * np.eye(5), density(*at).log_at(points)[1], strict=True):
        expected = (density(*at + step).log_at(points)[0] - density(*at - step).log_at(points)[0]) / 2e-6
        assert_allclose(found, expected, atol=1e-6)
