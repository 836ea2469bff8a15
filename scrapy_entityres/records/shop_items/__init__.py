"""This package reads the roles of shops' offers, and splits an item that holds several variants or sellers."""
