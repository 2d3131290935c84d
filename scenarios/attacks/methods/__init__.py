"""The algorithms that several attacks are built from. None registers an attack."""
