"""Many attacks on many encodings, with intervals over seeds."""
