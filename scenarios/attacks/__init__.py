"""Offline attacks on CLKs, on the sealed protocol and on link ids. None of them sees the truth."""
