"""This package holds what the work runs on: arrays, temporary files, caches, workers and connections."""
