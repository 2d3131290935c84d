"""A whole linkage on this machine, through the real party programs."""
