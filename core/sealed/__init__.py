"""The arithmetic of the sealed protocol. docs/protocol.md gives the steps and the argument."""
