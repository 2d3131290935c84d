"""Sets attacks up and scores them. The truth stays here."""
