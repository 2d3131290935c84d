"""Encoding and matching by hand, through CLK files."""
