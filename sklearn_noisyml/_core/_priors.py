"""Every statistical constant of the models of labels, votes and ratings, with its source.

*Fitted* values are chosen across the real sets by ``python -m benchmarks.priors``. *Set* values are those
that the real sets hardly tell apart, and were set on simulations. doc/math/ has the formulas. Read them as
``priors.NAME`` at the moment of use, so that the refit can try other values.
"""

# Evidence from scores.
GUESS_RATE = 0.15  # Fitted. The share of labels that are expected to be guesses.
LEAST_GUESSES = 0.007  # Set. Odds of a guess that even the most careful labels keep.
NOISE_SPREAD = 2.0  # Fitted. The spread of the log-odds of a guess, if the scores are perfect.
RELIABLE_ITEMS = 2000  # Set. More items than this do little to overrule the priors.
SLOPE_SPREAD = 3.0  # Set. The spread of the slope of standardised scores.
SOURCE_SPREAD = 0.1  # Set. How far one classifier's slope may lie from their common one.
TAG_SPREAD = 0.1  # Set. How far one tag's log-odds of a guess may lie from the others'.

# Evidence from votes.
PRIOR_VOTES = 5  # Set. A pooled estimate counts as this many observations, where the next does not apply.
TABLE_VOTES = 10  # Fitted. The crowd's accuracy counts as this many votes of each annotator.
RULE_POWER = 2  # Set. The higher, the more someone must keep to one answer to pass for a rule.

# Caution.
DISCOUNT = 2.0  # Fitted. The evidence of n votes is divided by 1 + DISCOUNT * (n - 1).
COUNT_WEIGHT = 0.6  # Fitted. The slope of the weighted vote, which takes over from that evidence.
SKILL_POWER = 2  # Fitted. In that vote, an annotator counts as their kappa to this power.
SCORE_POWER = 0.25  # Set. The scores' evidence is divided by this power of the votes' divisor.
RELATED_CORRELATION = 0.5  # Set. Of the errors of annotators whom the caller names as related.
SHARED_SHIFT = 0.55  # Set. In logits, how far the model may misjudge all votes of one annotator.

# Gold.
GOLD_SPREAD = 0.5  # Fitted. The spread of the slopes, and of the terms by class.
GOLD_TRUST_SPREAD = 0.8  # Fitted. That of trust in the votes, in an annotator or in a model of the gold.
GOLD_VOTE_POWER = 0.25  # Fitted. An annotator's terms are divided by the item's votes to this power.
GOLD_DOUBT = 80  # Set. Each of n checks counts as n / (n + GOLD_DOUBT), so a handful changes little.
CHECK_FOCUS = 4  # Set. Suggested checks favour doubt to this power, and a check's reach falls by it.
STRAY_GOLD = 0.02  # Set. The chance that a kind of check goes unrecorded, and the share that slips in.

# Numbers.
RATING_FREEDOM = 10  # Fitted. Of every Student's t. Fewer bring the consensus nearer to the median.
RATING_SHARED_ERROR = 0.3  # Set. The error that all raters share, over the items' standard deviation.
RATING_GOLD_PENALTY = 15  # Fitted. Above RATING_FREEDOM, or one wrong check could move every item.
RATING_WINSORISED = 0.05  # Customary. The share of items at each end that is clipped to measure spread.

# One number per item.
NUMBER_SWAP_RATE = 0.01  # Set. The expected odds of a number that belongs to another item.
NUMBER_SLIP_RATE = 0.0002  # Set. Those of each slip of unit or sign.
NUMBER_WILD_RATE = 0.0002  # Set. Those of a wild number, such as a placeholder.
NUMBER_CAUTION = 0.1  # Set. Each item brings this many imagined ones whose number is right.
NUMBER_PATTERN = 0.01  # Set. The chance that a kind of apparent error follows the features.
NUMBER_LIFT = 2  # Set. Such a pattern lies where the odds of that error are this many times the usual.
NUMBER_FREEDOM = 4  # Set. The expected degrees of freedom of a true number around its prediction.
NUMBER_POINT_MASS = 0.02  # Set. The share of items from which zero or the median is a value of its own.
