"""The trials, which set attacks up and score them. Defining one registers it."""
