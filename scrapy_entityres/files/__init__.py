"""Reading records from files, and writing survivors to them."""
