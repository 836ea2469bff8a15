"""This package keeps each offer under one record name, though shops rename, move and reuse their pages."""
