"""Every statistical constant, with its meaning and its source."""

# How many votes the crowd's typical value counts as for each annotator.
PRIOR_VOTES = 5

# The degrees of freedom of every Student-t in the model of ratings. Fewer bring the consensus nearer to the
# median, and more to the mean. Fitted across the sets of numbers, which all do well from 8 to 16. The value
# is near the low end, which resists slips better.
RATING_FREEDOM = 10

# The error that all raters share, as a fraction of the items' standard deviation. It keeps raters who agree
# with each other from taking all the weight. The real sets do much the same from 0.1 to 0.5, so it was chosen
# on simulations of copied and coarsely rounded ratings.
RATING_SHARED_ERROR = 0.3

# The ridge penalty of the gold's regression for ratings: how many checked items the belief that nothing needs
# correcting counts as. Fitted across the sets of numbers. It must exceed RATING_FREEDOM, or a single wrong
# checked number could move every item.
RATING_GOLD_PENALTY = 15

# The share of items at each end that is winsorised when the items' mean and spread are measured, so that
# slips do not inflate them. The customary 90% winsorisation, not fitted.
RATING_WINSORISED = 0.05
