"""The CLK protocol: custodians upload their CLKs, and the linkage unit compares them."""
