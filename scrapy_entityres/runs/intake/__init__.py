"""Items are taken in here: they are read, staged, and upserted into records."""
