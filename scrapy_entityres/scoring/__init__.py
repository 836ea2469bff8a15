"""From a pair of listings to the probability that they are one thing."""
