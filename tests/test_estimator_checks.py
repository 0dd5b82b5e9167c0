"""scikit-learn's own checks. The crowd models run them in their own test files."""

import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_noisyml import (
    DenoisedClassifierCV,
    DenoisedRegressorCV,
    NoisyLabelClassifier,
    NoisyLabelTransformer,
    RobustMultiLabelNet,
)

SHORT = {"max_iter": 4, "learning_rate_init": 0.03, "hidden_layer_sizes": (32,)}


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [
        NoisyLabelTransformer(),
        NoisyLabelClassifier(LogisticRegression(), NoisyLabelTransformer(0.02, random_state=0)),
        RobustMultiLabelNet(max_iter=20),
        RobustMultiLabelNet("gce", batch_norm=True, **SHORT),
        RobustMultiLabelNet("corrected", **SHORT),
        DenoisedClassifierCV(cv=2),
        DenoisedClassifierCV(LogisticRegression(tol=1e-12, solver="newton-cholesky")),
        DenoisedRegressorCV(cv=2),
        DenoisedRegressorCV(Ridge(tol=1e-12), cv=2),
    ]
)
def test_check_estimator(estimator, check):
    check(estimator)
