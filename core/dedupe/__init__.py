"""Finding the repeated people of one file, in plaintext. Start at `people.py`."""
