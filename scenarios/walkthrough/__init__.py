"""The interactive page and the terminal story of one real run."""
