"""The roles as state machines: bytes in, events out. No I/O and no clock."""
