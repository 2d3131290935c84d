"""Bit-exact clkhash encoding, kept apart from our own encoder."""
