"""The commands that a real party runs."""
