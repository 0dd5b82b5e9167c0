"""scikit-learn estimators for flipped labels, missing tags and annotators who disagree."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "CrowdClassifier": "meta._crowd",
    "DawidSkene": "aggregation",
    "DenoisedClassifierCV": "meta._denoised",
    "MajorityVote": "aggregation",
    "MultiLabelerOvASVC": "svm",
    "NoisyLabelClassifier": "meta._noisy_label",
    "NoisyLabelTransformer": "noise",
    "Pipeline": "pipeline",
    "RobustMultiLabelNet": "neural_network",
    "Votes": "votes",
    "make_pipeline": "pipeline",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
