"""Errors whose message is one sentence for the user: the cause, then the remedy."""


class MedlodeError(Exception):
    """The work failed. The program exits with status 1."""

    exit_code = 1


class UsageError(MedlodeError):
    """The request itself is wrong. The program exits with status 2."""

    exit_code = 2


class InputError(MedlodeError):
    """A whole input file cannot be used: it is truncated, corrupt, unrecognised or past a limit."""
