"""A language model answers the doubtful pairs, as a second reviewer whose verdicts are evidence."""
