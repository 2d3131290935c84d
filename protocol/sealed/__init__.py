"""The sealed protocol: the linkage unit asks, and the custodians answer. Start at `steps.py`."""
