"""The commands that run on one machine. The real parties' are in parties/commands."""
