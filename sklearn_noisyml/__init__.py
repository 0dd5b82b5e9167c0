"""scikit-learn estimators for flipped labels, missing tags and annotators who disagree."""

from . import _startup  # noqa: F401
from ._stored import publish as _publish
from .aggregation import Consensus, DawidSkene, MajorityVote
from .embedding import Embedder
from .meta import (
    CrowdClassifier,
    DenoisedClassifierCV,
    DenoisedRegressorCV,
    LabelDenoiser,
    NoisyLabelClassifier,
)
from .neural_network import RobustMultiLabelNet
from .noise import NoisyLabelTransformer
from .pipeline import Pipeline, make_pipeline
from .svm import MultiLabelerOvASVC
from .votes import Votes

__version__ = "0.4.0"

__all__ = [
    "Consensus",
    "CrowdClassifier",
    "DawidSkene",
    "DenoisedClassifierCV",
    "DenoisedRegressorCV",
    "Embedder",
    "LabelDenoiser",
    "MajorityVote",
    "MultiLabelerOvASVC",
    "NoisyLabelClassifier",
    "NoisyLabelTransformer",
    "Pipeline",
    "RobustMultiLabelNet",
    "Votes",
    "make_pipeline",
]

_publish(__name__)
