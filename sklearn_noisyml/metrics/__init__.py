"""Scores where labels are noisy, and the agreement of annotators."""

from ._agreement import fleiss_kappa, krippendorff_alpha, pairwise_agreement
from ._agreement_report import agreement_report
from ._audit import audited_difference, audited_score
from ._audited_mean import audited_mean
from ._audited_shares import audited_shares
from ._denoised import denoised_f1_score, denoised_hamming_loss
from ._vote_agreement import vote_agreement_score

__all__ = [
    "agreement_report",
    "audited_difference",
    "audited_mean",
    "audited_score",
    "audited_shares",
    "denoised_f1_score",
    "denoised_hamming_loss",
    "fleiss_kappa",
    "krippendorff_alpha",
    "pairwise_agreement",
    "vote_agreement_score",
]
