"""Schema version 1. Released CLKs depend on every line here, so it is never edited."""
