"""The core's three steps for several ratings of each item: rating = truth + the annotator's bias + noise."""

from ._fit import RatingFit, bias_and_error, fit_ratings
from ._model import RatingModel
from ._table import Ratings, plain_mean

__all__ = ["RatingFit", "RatingModel", "Ratings", "bias_and_error", "fit_ratings", "plain_mean"]
