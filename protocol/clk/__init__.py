"""The CLK protocol: custodians upload their CLKs, and the linkage unit compares them.

Its steps are those of `session/steps.py`, unchanged.
"""
