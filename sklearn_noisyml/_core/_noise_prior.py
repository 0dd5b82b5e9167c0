"""What is believed about the noise before the votes are seen: that it has one of a few levels.

Noisy labels with sure scores and right labels with unsure ones often fit about equally well. The best single
fit would jump between the two, so each level is fitted by itself, and the results are averaged.
"""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from . import _priors as priors
from ._regression import Term
from ._tag_shares import log_likelihood_of_shares
from ._vote_matrix import VoteMatrix, indicator

# Three equally likely values with the mean 0 and the variance 1.
_STEPS = np.sqrt(1.5) * np.array([-1, 0, 1])
_FLIP_STEPS = np.array([0.4, 0.6, 0.8, 1.0])  # of the highest rate; guessed tags cover fewer flips
LARGEST_LOG = 30  # keeps an exponential finite during the search
_HIGHEST_FLIP_RATE = 0.45  # at one half, the odds of a guess are infinite


@dataclass(frozen=True)
class NoiseForm:
    """What the caller knows: P(answer | truth) is `known`, plus guesses of the `free` answers in the rest."""

    known: np.ndarray = field(default_factory=lambda: np.zeros((1, 1, 1)))  # by question, answer and truth
    free: np.ndarray | bool = True  # by answer
    is_symmetric: bool = False

    def guessed_shares(self, voted: np.ndarray) -> np.ndarray:
        """How a usual guess is drawn: by the answers' shares `voted`, or every answer as the rarest."""
        if self.is_symmetric:
            return np.broadcast_to(voted.min(axis=1, keepdims=True), voted.shape)
        return voted


@dataclass(frozen=True)
class NoiseLevel:
    """The odds of guessing each answer that are expected, and the terms by which their log may differ."""

    odds: np.ndarray  # (n_questions, n_answers)
    terms: list[Term]  # the first is common to all answers
    log_prior: float = 0.0  # of the level itself, up to a constant
    highest: np.ndarray | float = np.inf  # the odds approach this, and never reach it

    def fitted_odds(self, values: list[np.ndarray]) -> np.ndarray:
        """The odds of guessing each answer, given the `values` of the terms."""
        change = sum((part.reshape(self.odds.shape) for part in values), np.zeros(self.odds.shape))
        odds = self.odds * np.exp(change.clip(-LARGEST_LOG, LARGEST_LOG))
        return odds / (1 + odds / self.highest)


def noise_levels(votes: VoteMatrix, form: NoiseForm, strength: float, slack: float) -> list[NoiseLevel]:
    """The levels, of which the last has the most noise.

    `strength` is 1 for perfect scores and 0 for useless ones. `slack` multiplies the spread of the prior.
    """
    voted = votes.voted
    spread = priors.NOISE_SPREAD * strength * slack
    odds = form.guessed_shares(voted) * priors.GUESS_RATE / (1 - priors.GUESS_RATE)
    if not np.any(form.free):
        return [NoiseLevel(odds, [])]
    if len(voted) == 1:
        return _guessed_classes(odds, form, spread)
    guessed = _guessed_tags(odds, votes, form, spread)
    if not np.all(form.free):
        return [guessed]
    n_items = 1 / (1 / votes.n_voted + 1 / priors.RELIABLE_ITEMS)
    by_shares = partial(log_likelihood_of_shares, voted[:, 1], n_items)
    levels = [guessed, *_flipped_tags(voted, strength)]
    return [replace(level, log_prior=level.log_prior + by_shares(level.odds)) for level in levels]


def _guessed_classes(odds: np.ndarray, form: NoiseForm, spread: float) -> list[NoiseLevel]:
    """Fewer guesses than expected, as many, or more."""
    terms = [Term(np.ones((odds.size, 1)), priors.LEVEL_SPREAD * spread, freedom=priors.LEVEL_FREEDOM)]
    if not form.is_symmetric:
        terms.append(Term(np.ones((1, 1)), priors.CLASS_SPREAD * spread))
    return [NoiseLevel(odds * np.exp(step * spread), terms) for step in _STEPS]


def _guessed_tags(odds: np.ndarray, votes: VoteMatrix, form: NoiseForm, spread: float) -> NoiseLevel:
    """Tags that people miss or invent. The two rates may be far apart, and may depend on a tag's share."""
    for_all = Term(np.ones((odds.size, 1)), spread)
    if form.is_symmetric:
        return NoiseLevel(odds, [for_all, _by_tag(len(odds), n_rows=2)])
    by_answer = Term(np.ones((len(odds), 1)), spread)
    size = np.log(votes.voted) - np.log(votes.voted).mean(axis=0)
    terms = [for_all, by_answer, Term(size.reshape(-1, 1)), _by_tag(len(odds), n_rows=1)]
    # A classifier overlooks many a tag of which it saw few examples. That looks just as if it were invented.
    n_examples = votes.n_voted * votes.voted
    return NoiseLevel(odds, terms, highest=votes.voted * (n_examples / priors.TAG_EXAMPLES) ** 2)


def _flipped_tags(voted: np.ndarray, strength: float) -> list[NoiseLevel]:
    """Entries that are flipped at one rate, whatever their tag.

    No tag can seem much rarer than that rate. Real tags have very uneven shares, so the rarer ones show how
    high it may be.
    """
    rare_share = np.quantile(voted.min(axis=1), priors.RARE_TAGS)
    highest = np.clip(rare_share, priors.FEW_FLIPS, _HIGHEST_FLIP_RATE)
    rates = highest * _FLIP_STEPS
    terms = [Term(np.ones((voted.size, 1)), priors.FLIP_SPREAD), _by_tag(len(voted), n_rows=2)]
    # Useless scores fit any rate, so they must not be taken as a sign of flips.
    log_prior = priors.FLIP_DOUBT * np.log(strength)
    return [NoiseLevel(np.full(voted.shape, rate / (1 - 2 * rate)), terms, log_prior) for rate in rates]


def _by_tag(n_tags: int, n_rows: int) -> Term:
    """Each tag's own noise. With two rows for each tag, its two answers share one coefficient."""
    design = indicator(np.arange(n_tags).repeat(n_rows), n_tags)
    return Term(design, priors.TAG_SPREAD, freedom=priors.HEAVY_TAILS)
