"""Finding the similar pairs of two sets of filters."""
