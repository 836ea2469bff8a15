"""Thresholds and a scorer measured on the user's own data."""
