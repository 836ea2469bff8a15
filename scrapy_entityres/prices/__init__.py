"""Who sells each product, at what price, and what has changed."""
