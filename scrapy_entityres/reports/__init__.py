"""What is done with entities."""
