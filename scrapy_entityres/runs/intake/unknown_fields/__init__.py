"""This package works out which field is the title, the price or the date, where its name is on no list."""
