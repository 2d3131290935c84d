"""A project that lasts: memories, decisions, withdrawals, and what the analyst is handed."""
