"""Defences that a schema can stack on its filters."""
