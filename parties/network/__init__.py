"""Connections between parties, and to a cluster."""
