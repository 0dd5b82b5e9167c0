"""Scores where labels are noisy, and the agreement of annotators."""

from ._agreement import fleiss_kappa, krippendorff_alpha, pairwise_agreement
from ._audit import audited_score
from ._denoised import denoised_f1_score, denoised_hamming_loss
from ._vote_agreement import vote_agreement_score

__all__ = [
    "audited_score",
    "denoised_f1_score",
    "denoised_hamming_loss",
    "fleiss_kappa",
    "krippendorff_alpha",
    "pairwise_agreement",
    "vote_agreement_score",
]
