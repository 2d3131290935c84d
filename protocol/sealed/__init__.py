"""The sealed protocol: the linkage unit asks, the custodians answer, and no CLK leaves home.

`enquiry.py` is the linkage unit's side of the steps, and `answers.py` the custodians'.
"""
