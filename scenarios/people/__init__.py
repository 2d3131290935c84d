"""Synthetic people who live in households and move house."""
