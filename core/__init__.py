"""Functions over arrays: schema, cleaning, encoding and matching. No sockets, no printing."""
