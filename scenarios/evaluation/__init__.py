"""Measuring in this process, with the truth in hand."""
