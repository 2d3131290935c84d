"""The simulator: synthetic people, the launcher, evaluation, attacks and reports."""
