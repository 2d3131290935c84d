"""The custodians' shared keys. The linkage unit never imports this."""
