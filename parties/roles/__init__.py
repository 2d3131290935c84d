"""The custodian and the linkage unit as programs, and the driver that runs either."""
