"""Estimators around estimators. Stored models find `PerLabelClassifier` here; users need not import it."""

from .._crossfit import PerLabelClassifier
from .._stored import publish as _publish
from ._crowd import CrowdClassifier
from ._denoised import DenoisedClassifierCV
from ._denoised_regressor import DenoisedRegressorCV
from ._label_denoiser import LabelDenoiser
from ._noisy_label import NoisyLabelClassifier

__all__ = [
    "CrowdClassifier",
    "DenoisedClassifierCV",
    "DenoisedRegressorCV",
    "LabelDenoiser",
    "NoisyLabelClassifier",
    "PerLabelClassifier",
]

_publish(__name__)
