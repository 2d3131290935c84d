"""The sealed protocol: the linkage unit asks, and the custodians answer under masks.

`enquiry.py` is the linkage unit's side of the steps, and `answers.py` the custodians'.
"""
