"""This package learns a correction to a scorer's odds from the user's own labels, and measures the result."""
