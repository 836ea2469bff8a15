"""Questions for a person, and the page that asks them."""
