"""Faults injected between the state machines, in memory."""
