"""The custodian and the linkage unit as programs. They never see the ground truth."""
