"""nearlink and its peers, timed side by side."""
