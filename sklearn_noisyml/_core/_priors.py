"""Every statistical constant of the models of labels, votes and ratings, with its source.

*Fitted* values are those that ``python -m benchmarks.priors`` finds across the real sets. *Set* values are
those that the real sets hardly tell apart: they were set on simulations, whose truth is known. Read them as
``priors.NAME`` when they are needed, so that the refit can try others.
"""

# Evidence from scores.
GUESS_RATE = 0.15  # Fitted. The share of labels expected to be guesses, which are drawn by the class shares.
NOISE_SPREAD = 0.4  # Fitted. The prior standard deviation of the log-odds of a guess.
RELIABLE_ITEMS = 500  # Fitted. More items than this do little to overrule the priors.
SOURCE_SPREAD = 0.1  # Fitted. How far one classifier's slope is expected to lie from their common one.
TAG_SPREAD = 0.15  # Set. How far one tag's slope and log-odds are expected to lie from those of all tags.

# Evidence from votes.
PRIOR_VOTES = 5  # Fitted. The crowd's accuracy, or variance, counts as this many votes of each annotator.
TABLE_VOTES = 20  # Fitted. What is expected of a response counts as this many observations of it.
RULE_POWER = 3  # Fitted. The higher, the more someone must keep to one answer to be read as a rule.

# Caution.
DISCOUNT = 1.5  # Fitted. The evidence of n votes is divided by 1 + DISCOUNT * (n - 1).
COUNT_WEIGHT = 0.6  # Fitted. The slope of the weighted vote, which takes over from that evidence.
SKILL_POWER = 2  # Fitted. In that vote, an annotator counts as their kappa to this power.
SCORE_POWER = 0.5  # Set. The scores' evidence is divided by this power of the votes' divisor.
SHARED_SHIFT = 0.8  # Set. In logits, how far the model may overrate or underrate all votes of one annotator.

# Gold.
GOLD_SPREAD = 0.5  # Fitted. The prior standard deviation of the slopes, and of the terms by class.
GOLD_TRUST_SPREAD = (
    1.0  # Fitted. The same for trust in the votes, in an annotator, or in a model of the gold.
)
GOLD_VOTE_POWER = 0.25  # Fitted. An annotator's terms are divided by the item's votes to this power.
STRAY_GOLD = (
    0.01  # Set. The chance that some kind of check goes unrecorded, and the share that slips through.
)

# Numbers.
RATING_FREEDOM = 10  # Fitted. Of every Student-t. Fewer bring the consensus nearer to the median.
RATING_SHARED_ERROR = 0.3  # Set. The error that all raters share, over the items' standard deviation.
# It must exceed RATING_FREEDOM, or a single wrong checked number could move every item.
RATING_GOLD_PENALTY = 15  # Fitted. The belief that nothing needs correcting counts as this many checks.
RATING_WINSORISED = 0.05  # Customary. The share of items at each end that is clipped to measure their spread.
