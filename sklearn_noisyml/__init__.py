"""scikit-learn estimators for flipped labels, missing tags and annotators who disagree."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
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
    from .project import Project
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
    "Project",
    "RobustMultiLabelNet",
    "Votes",
    "make_pipeline",
]

# Each name is imported when it is first used, so that the command can answer --help without scikit-learn.
_HOMES = {
    "Consensus": "aggregation",
    "CrowdClassifier": "meta",
    "DawidSkene": "aggregation",
    "DenoisedClassifierCV": "meta",
    "DenoisedRegressorCV": "meta",
    "Embedder": "embedding",
    "LabelDenoiser": "meta",
    "MajorityVote": "aggregation",
    "MultiLabelerOvASVC": "svm",
    "NoisyLabelClassifier": "meta",
    "NoisyLabelTransformer": "noise",
    "Pipeline": "pipeline",
    "Project": "project",
    "RobustMultiLabelNet": "neural_network",
    "Votes": "votes",
    "make_pipeline": "pipeline",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in _HOMES.values():
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
