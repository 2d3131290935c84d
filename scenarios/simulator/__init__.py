"""The parties' own state machines in one process, with faults, behaviours and views."""
