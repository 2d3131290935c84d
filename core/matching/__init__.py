"""From similar pairs to links. Start at `link.py`."""
