"""Errors meant for the user: one or two lines that name the cause and the remedy."""


class ProbeError(Exception):
    """The work failed: exit status 1."""


class InputError(ProbeError):
    """A file, setting or argument is wrong: exit status 2."""
