"""This package gives a store's records their entities, and makes those follow people's decisions."""
