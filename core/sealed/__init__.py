"""The arithmetic of the sealed protocol. docs/sealed.md gives the steps and the argument."""
