"""Constants of the gold step, on their way into `_priors`."""

REACH_CHECKS = 5
REACH_LEAST_DOUBT = 0.05
CHECK_STEP = 2.5
CHECK_NOISE = 0.8
SMOOTHING_PENALTY = 4.0
NEARNESS_WEIGHT = 0.5
NEARNESS_DECAY = 2.0
