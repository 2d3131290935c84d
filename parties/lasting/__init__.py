"""Keys that last between runs: what each party remembers, and the analyst's files."""
