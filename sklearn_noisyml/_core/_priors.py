"""Every statistical constant of the models of labels, votes and numbers, with its source and its one meaning.

*Fitted* values were chosen across the real sets, and ``python -m benchmarks.priors`` tries others. *Set*
values were chosen on simulations, with the real sets' scores in sight. doc/math/ has the formulas. Read them
as ``priors.NAME`` at the moment of use, so that the benchmark can change them.
"""

HEAVY_TAILS = 3  # Customary. The degrees of freedom of a prior that lets a few coefficients stand out.
PRIOR_VOTES = 5  # Set. An estimate from the whole crowd counts as this many votes of each annotator.

# Held-out scores.
LEAST_PROBABILITY = 0.0001  # Set. A classifier's probabilities are kept this far from 0 and 1.
CERTAIN_LOGIT = 3.0  # Set. A probability of exactly 1 counts as at least this logit.
NEGLIGIBLE_ANSWER = 0.05  # Set. An answer that is less likely than this gets no training row.
SURE_ENOUGH = 0.7  # Set. A row that is less sure of its class than this is left out of the final training.
NEIGHBOURS = 40  # Set. The number of nearest items that score an item; the farther ones count for less.
DISCRIMINANT_SHRINKAGE = 0.5  # Set. How far the linear discriminant's covariance is shrunk toward a sphere.
SLOPE_SPREAD = 10.0  # Set. The spread of the slope of standardised scores.
SOURCE_SPREAD = 0.1  # Set. How far one classifier's slope may lie from their common one.
OFFSET_ITEMS = 5  # Set. Where classes have fewer items than this, their offsets get a narrower prior.

# The noise, as the scores show it.
GUESS_RATE = 0.15  # Fitted. The share of labels that are expected to be guesses.
LEAST_GUESSES = 0.007  # Set. The odds of a guess that even the most careful labels keep.
NOISE_SPREAD = 2.0  # Fitted. The spread of the log-odds of a guess, if the scores are perfect.
LEVEL_SPREAD = 0.7  # Fitted. Their spread within one level of the noise, as a share of NOISE_SPREAD.
LEVEL_FREEDOM = 15  # Fitted. The degrees of freedom of that prior. Fewer let weak scores claim much noise.
CLASS_SPREAD = 0.5  # Fitted. The spread of the log-odds between the classes, as a share of NOISE_SPREAD.
ANNOTATOR_SPREAD = 2.0  # Set. Their spread between the annotators, if the scores are perfect.
RELIABLE_ITEMS = 2000  # Fitted. More items than this do little to overrule the priors.
WEAK_GAIN = 25  # Set. Scores that raise the log-likelihood by this much are not called too weak.
WEAK_SHARE = 0.1  # Set. Neither are scores that explain this share of the labels' entropy.
COARSE_SCORES = 0.02  # Set. Scores that are less than certain on fewer items than this share get a warning.

# The noise in tags.
TAG_SPREAD = 0.1  # Set. How far one tag's log-odds of a guess may lie from the others'.
TAG_EXAMPLES = 100  # Set. With fewer examples than this, only a part of a tag's uses may pass for invented.
TAGS_PER_ITEM = 1.5  # Set. The expected number of true tags on an item.
TAGS_PER_ITEM_SPREAD = 0.4  # Set. How far the log of that number differs from set to set.
TAG_UNEVENNESS = 1.2  # Set. The expected spread of the log-odds of a set's true tags.
TAG_UNEVENNESS_SPREAD = 0.3  # Set. How far the log of that spread differs from set to set.
BALANCED_SETS = 0.03  # Set. The share of the sets whose tags are all about equally common.
BALANCED_UNEVENNESS = 0.1  # Set. The expected spread of the log-odds in those sets.
RARE_TAGS = 0.33  # Set. The share of the tags that may be so rare that flips make up nearly all of them.
FEW_FLIPS = 0.025  # Set. The flips' highest level is no lower, as rarer flips look like overlooked tags.
FLIP_SPREAD = 0.02  # Set. The spread of the log-odds of a flip within one level of the noise.
FLIP_DOUBT = 6  # Set. The prior odds of flips are the scores' strength to this power.

# Evidence from votes.
TABLE_VOTES = 10  # Fitted. The accuracy that is expected of an answer counts as this many votes for it.
SEEN_ITEMS = 10  # Fitted. Everyone is taken to have seen this many more items per class, at the usual shares.
START_WEIGHT = 0.15  # Fitted. How much of an item with two votes stays at its starting belief.
RULE_POWER = 2  # Set. The higher, the more someone must keep to one answer to pass for a rule.

# Caution.
DISCOUNT = 2.0  # Fitted. The evidence of n votes is divided by 1 + DISCOUNT * (n - 1).
COUNT_WEIGHT = 0.6  # Fitted. The slope of the weighted vote, which takes over from that evidence.
SKILL_POWER = 2  # Fitted. In that vote, an annotator counts as their kappa to this power.
LEAST_KAPPA = 0.01  # Set. Nobody's kappa is taken to be lower, so that no vote counts against its answer.
SCORE_POWER = 0.25  # Set. The scores' evidence is divided by this power of the votes' divisor.
RELATED_CORRELATION = 0.5  # Set. The correlation of the errors of annotators who are named as related.

# Annotators' accuracy, and the next vote.
AGREEMENT_CHECKS = 30  # Set. With this many checked items, the model gives half of an annotator's rating.
FEATURE_SHARE = 0.3  # Set. Where there are features, agreement loses this share of its weight.
SHARED_SHIFT = 0.55  # Set. In logits, how far the model may misjudge all votes of one annotator.
PAIR_SHIFT = 1.65  # Set. In logits, how far it may misjudge which of two annotators is right.
PAIR_DOUBT = 0.15  # Set. The share of that doubt that is left after each further vote.
FLATTERY_CHECKS = 5  # Set. Once gold checks this many of someone's votes, half of any flattery is corrected.
VOTES_AHEAD = 4  # Set. The gain of a vote looks this many votes ahead.

# Gold.
GOLD_SPREAD = 0.5  # Fitted. The spread of the slopes, and of the terms by class.
GOLD_TRUST_SPREAD = 0.8  # Fitted. The spread of the trust in the votes, an annotator or the smoothed beliefs.
GOLD_SOURCE_SPREAD = 0.2  # Set. The spread of the slope that the gold gives to one classifier's scores.
GOLD_VOTE_POWER = 0.25  # Fitted. An annotator's terms are divided by the item's votes to this power.
GOLD_DOUBT = 60  # Set. Each of n checks counts as n / (n + GOLD_DOUBT), so a handful changes little.
REACH_CHECKS = 5  # Set. With this many checks as sure as an item, half of what the gold taught holds for it.
REACH_LEAST_DOUBT = 0.05  # Set. Items with less doubt than this count as about equally sure.
CHECK_FOCUS = 4  # Set. Suggested checks favour doubt to this power, and a check's reach falls by it.
STRAY_GOLD = 0.02  # Set. The chance that a kind of check goes unrecorded, and the share that slips in.

# What the gold says of like items.
NEARNESS_WEIGHT = 0.5  # Set. Beside the cosine, the weight of the likeness that only close items have.
NEARNESS_DECAY = 2.0  # Set. How fast that likeness falls with the cosine.
CHECK_STEP = 4.0  # Set. In logits, how far many checks that all surprise move the items like them.
CHECK_NOISE = 3.0  # Set. The variance of one check, in units of an item's likeness to itself.
UNLABELLED_ROOM = 3.5  # Set. An item without a label may move this many times as far.
FILLING_PENALTY = 1.5  # Set. The ridge penalty of the regression that fills in missing labels.
CLOSE_NEIGHBOURS = 10  # Set. An item without a label listens to this many nearest items.
NEIGHBOUR_LOGIT = 8.0  # Set. The logit of a class of which all those items are sure.
CHECK_OVERLAP = 0.5  # Set. The share of an item's urgency that is lost when an equal one is asked before it.
SMOOTHING_PENALTY = 4.0  # Set. The ridge penalty with which beliefs are smoothed over like items.
SMOOTHING_SLOPE = 0.8  # Set. The slope that is expected of the smoothed beliefs, after many checks.

# Several ratings of each item.
RATING_FREEDOM = 10  # Fitted. The degrees of freedom of the noise. Fewer bring the consensus nearer a median.
RATING_SHARED_ERROR = 0.3  # Set. The error that all raters share, over the items' standard deviation.
RATING_GOLD_PENALTY = 15  # Fitted. The belief that nothing needs correcting counts as this many checks.
RATING_WINSORISED = 0.05  # Customary. The share of items at each end that is clipped to measure spread.

# One number per item.
NUMBER_SWAP_RATE = 0.01  # Set. The expected odds of a number that belongs to another item.
NUMBER_SLIP_RATE = 0.0002  # Set. The expected odds of each slip of unit or sign.
NUMBER_WILD_RATE = 0.0002  # Set. The expected odds of a wild number, such as a placeholder.
NUMBER_RATE_SPREAD = 2.0  # Set. The spread of the logs of those odds.
NUMBER_CAUTION = 0.1  # Set. Each item brings this many imagined ones whose number is right.
NUMBER_PATTERN = 0.01  # Set. The chance that a kind of apparent error follows the features.
NUMBER_LIFT = 2  # Set. Such a pattern lies where the odds of that error are this many times the usual.
NUMBER_FREEDOM = 4  # Set. The expected degrees of freedom of a true number around its prediction.
NUMBER_POINT_MASS = 0.02  # Set. The share of items from which zero or the median is a value of its own.
NUMBER_GOLD_DOUBT = 80  # Set. Each of n checked numbers counts as n / (n + NUMBER_GOLD_DOUBT).
NUMBER_LEAST_CHANCE = 0.0001  # Set. Gold does not tell smaller chances of an error apart.
