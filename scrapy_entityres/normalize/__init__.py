"""Pure functions from what a shop wrote to what it means. Vocabularies are the data files in `data/`."""
