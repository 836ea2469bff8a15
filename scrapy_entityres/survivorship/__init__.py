"""From the records of one entity to the one item that stands for them."""
