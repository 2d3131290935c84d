"""What the rest of the core is built on: arrays, keyed randomness, geometry, compiled loops."""
