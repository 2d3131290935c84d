"""Schema version 2: version 1, and then the steps here. It is frozen once released."""
