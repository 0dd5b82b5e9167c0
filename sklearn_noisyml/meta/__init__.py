"""Estimators around estimators."""

from ._crowd import CrowdClassifier
from ._denoised import DenoisedClassifierCV
from ._label_denoiser import LabelDenoiser
from ._noisy_label import NoisyLabelClassifier

__all__ = ["CrowdClassifier", "DenoisedClassifierCV", "LabelDenoiser", "NoisyLabelClassifier"]
