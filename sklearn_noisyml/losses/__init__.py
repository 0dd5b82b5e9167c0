"""The network's losses, as torch modules. Importing this module loads torch."""

from ._losses import BCELoss, CorrectedLoss, GCELoss, MAELoss, MSELoss

__all__ = ["BCELoss", "CorrectedLoss", "GCELoss", "MAELoss", "MSELoss"]
