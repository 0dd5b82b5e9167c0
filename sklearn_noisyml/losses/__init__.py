"""The network's losses, as torch modules. Importing this module loads torch.

The losses for tags take probabilities and a 0/1 matrix. The Softmax losses take logits and integer classes.
"""

from .._stored import publish as _publish
from ._losses import BCELoss, CorrectedLoss, GCELoss, MAELoss, MSELoss
from ._softmax import SoftmaxCorrectedLoss, SoftmaxGCELoss, SoftmaxMAELoss, SoftmaxMSELoss

__all__ = [
    "BCELoss",
    "CorrectedLoss",
    "GCELoss",
    "MAELoss",
    "MSELoss",
    "SoftmaxCorrectedLoss",
    "SoftmaxGCELoss",
    "SoftmaxMAELoss",
    "SoftmaxMSELoss",
]

_publish(__name__)
