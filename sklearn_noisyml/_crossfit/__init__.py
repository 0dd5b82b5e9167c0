"""Fit any classifier to a belief, fold by fold, and get scores from it. Knows no estimator of ours.

Beliefs and scores here have one column per tag, one per class, or a single one for two classes.
"""

from ._discriminant import fit_discriminant, suits_discriminant
from ._ensemble import fit_ensemble, scaled_features
from ._features import check_features, numbers
from ._fitter import Fitter
from ._folds import (
    Folding,
    Folds,
    cross_fit,
    fill,
    finite_range,
    hashed_order,
    make_folds,
    mean_scores,
    scorable_labels,
)
from ._likeness import fit_likeness
from ._metadata import make_router, route_fit
from ._neighbours import fit_neighbours
from ._nesting import check_regressor, tags_of
from ._per_label import PerLabelClassifier, as_classifier
from ._regressors import Regressors, fit_regressors
from ._scaling import Scaling, fit_scaling
from ._scorer import Scorer, frozen_classes, frozen_scorer, logit_of, reach_of
from ._smoother import fit_smoother
from ._trainer import Trainer
from ._tree import fit_tree

__all__ = [
    "Fitter",
    "Folding",
    "Folds",
    "PerLabelClassifier",
    "Regressors",
    "Scaling",
    "Scorer",
    "Trainer",
    "as_classifier",
    "check_features",
    "check_regressor",
    "cross_fit",
    "fill",
    "finite_range",
    "fit_discriminant",
    "fit_ensemble",
    "fit_likeness",
    "fit_neighbours",
    "fit_regressors",
    "fit_scaling",
    "fit_smoother",
    "fit_tree",
    "frozen_classes",
    "frozen_scorer",
    "hashed_order",
    "logit_of",
    "make_folds",
    "make_router",
    "mean_scores",
    "numbers",
    "reach_of",
    "route_fit",
    "scaled_features",
    "scorable_labels",
    "suits_discriminant",
    "tags_of",
]
