"""The errors that users see. Each message gives the cause and the next step."""


class NearlinkError(Exception):
    """Base of every error that nearlink raises on purpose."""

    exit_status = 1


class InputError(NearlinkError):
    """A file, schema or option cannot be used as it is."""

    exit_status = 2


class RunError(NearlinkError):
    """The input was fine, but the run failed."""
