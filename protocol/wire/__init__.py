"""What crosses the wire: identities, frames, signatures and errors."""
