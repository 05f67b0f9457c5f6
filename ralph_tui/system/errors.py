"""Errors meant for the user. Each message gives the cause and the remedy."""

CANNOT_RUN = (126, 127)
"""The exit codes with which a shell says that a program is not executable, or was not found."""


class CockpitError(Exception):
    """An operation failed."""

    exit_code = 1


class InputError(CockpitError):
    """An argument, a brief or the config is wrong."""

    exit_code = 2


def explain(error: Exception) -> str:
    """Describe an error in one line for the user."""
    if isinstance(error, CockpitError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"Unexpected {type(error).__name__}: {error}"
