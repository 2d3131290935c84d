"""From cleaned records to Bloom filters. Start at `encoder.py`."""
