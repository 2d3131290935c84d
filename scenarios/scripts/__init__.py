"""One short script a scenario. Copy one and change it."""
