"""The steps that every estimate of a true label shares, and their priors."""
