"""Scores that need no clean labels."""

from ._denoised import denoised_f1_score, denoised_hamming_loss
from ._vote_agreement import vote_agreement_score

__all__ = ["denoised_f1_score", "denoised_hamming_loss", "vote_agreement_score"]
