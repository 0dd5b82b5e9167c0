"""Every statistical constant of the models of labels, votes and ratings, with its source.

*Fitted* values are chosen across the real sets by ``python -m benchmarks.priors``. *Set* values are those
that the real sets hardly tell apart, and were set on simulations. doc/math/ has the formulas. Read them as
``priors.NAME`` at the moment of use, so that the refit can try other values.
"""

# Evidence from scores.
GUESS_RATE = 0.15  # Fitted. The share of labels that are expected to be guesses.
LEAST_GUESSES = 0.007  # Set. Odds of a guess that even the most careful labels keep.
NOISE_SPREAD = 2.0  # Fitted. The spread of the log-odds of a guess, if the scores are perfect.
LEVEL_SPREAD = 0.5  # Fitted. That within one level of the noise, as a share of NOISE_SPREAD.
CLASS_SPREAD = 0.5  # Fitted. That between the classes, as a share of NOISE_SPREAD.
ANNOTATOR_SPREAD = 2.0  # Set. That between the annotators, if the scores are perfect.
RARE_TAGS = 0.33  # Set. The share of the tags that may be so rare that flips make up nearly all of them.
FLIP_SPREAD = 0.02  # Set. The spread of the log-odds of a flip within one level of the noise.
FLIP_DOUBT = 6  # Set. The prior odds of flips are the scores' strength to this power.
TAG_RARITY = -2.5  # Set. The expected mean of the log-odds of a set's true tags: one item in thirteen.
TAG_RARITY_SPREAD = 1.5  # Set. How far that mean differs from set to set.
TAG_UNEVENNESS = 1.2  # Set. The expected spread of those log-odds among a set's tags.
TAG_UNEVENNESS_SPREAD = 0.3  # Set. How far the log of that spread differs from set to set.
HEAVY_TAILS = 3  # Customary. The fewest degrees of freedom with which Student's t has a variance.
RELIABLE_ITEMS = 2000  # Set. More items than this do little to overrule the priors.
SLOPE_SPREAD = 10.0  # Set. The spread of the slope of standardised scores.
OFFSET_ITEMS = 5  # Set. Classes with fewer items than this get a narrower prior on their offsets.
SOURCE_SPREAD = 0.1  # Set. How far one classifier's slope may lie from their common one.
TAG_SPREAD = 0.1  # Set. How far one tag's log-odds of a guess may lie from the others'.

# Evidence from votes.
PRIOR_VOTES = 5  # Set. A pooled estimate counts as this many observations, where the next does not apply.
TABLE_VOTES = 10  # Fitted. The crowd's accuracy counts as this many votes of each annotator.
SEEN_ITEMS = 10  # Set. Items per class that keep the classes that someone saw near the usual shares.
START_WEIGHT = 0.15  # Set. How much of an item with two votes stays at its starting belief.
RULE_POWER = 2  # Set. The higher, the more someone must keep to one answer to pass for a rule.

# Caution.
DISCOUNT = 2.0  # Fitted. The evidence of n votes is divided by 1 + DISCOUNT * (n - 1).
COUNT_WEIGHT = 0.6  # Fitted. The slope of the weighted vote, which takes over from that evidence.
SKILL_POWER = 2  # Fitted. In that vote, an annotator counts as their kappa to this power.
LEAST_KAPPA = 0.01  # Set. Nobody counts as worse than this, so that no vote counts against its answer.
SCORE_POWER = 0.25  # Set. The scores' evidence is divided by this power of the votes' divisor.
RELATED_CORRELATION = 0.5  # Set. Of the errors of annotators whom the caller names as related.

# Annotators' accuracy.
AGREEMENT_CHECKS = 2  # Set. With this many votes checked by gold, agreement counts half as much.
FEATURE_SHARE = 0.3  # Set. The share of the rating that features take from agreement.
PAIR_DOUBT = 0.15  # Set. The share of the doubt about who is wrong that each vote after the second leaves.
PAIR_SHIFT = 1.65  # Set. In logits, how far the model may misjudge which of two annotators is right.
FLATTERY_CHECKS = 5  # Set. With this many votes checked by gold, half of any flattery is corrected.
SHARED_SHIFT = 0.55  # Set. In logits, how far the model may misjudge all votes of one annotator.

# Gold.
REACH_CHECKS = 5  # Set. With this many checks as sure as an item, half of what the gold taught holds for it.
REACH_LEAST_DOUBT = 0.05  # Set. Items with less doubt than this count as about equally sure.
CHECK_STEP = 2.5  # Fitted. In logits, how far many checks that all surprise move the items like them.
CHECK_NOISE = 0.8  # Fitted. The variance of one check, in units of an item's likeness to itself.
SMOOTHING_PENALTY = 4.0  # Fitted. The ridge penalty with which beliefs are smoothed over like items.
NEARNESS_WEIGHT = 0.5  # Set. Beside the cosine, the weight of the likeness that only close items have.
NEARNESS_DECAY = 2.0  # Set. How fast that likeness falls with the cosine.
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
