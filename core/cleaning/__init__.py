"""From written values to tokens. This decides the bits, so each schema version has its own."""
