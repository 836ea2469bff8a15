"""From links between listings to entities, and from entities to lasting IDs."""
