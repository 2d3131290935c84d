"""Schema version 3: version 2, and then the steps here. It is frozen once released."""
