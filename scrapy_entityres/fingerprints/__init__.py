"""Short values that stand for longer ones."""
