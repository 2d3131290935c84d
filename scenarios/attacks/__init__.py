"""Offline attacks on CLKs. None of them sees the truth."""
