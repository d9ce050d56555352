"""Expected failures. A command prints one as a single line and exits with status 2."""

MOST_NOTES = 10
"""A command prints at most this many notes about data that it accepts but finds odd."""


class NbexactError(ValueError):
    """The base of every expected failure."""


class InputError(NbexactError):
    """A file is not what was expected. The message starts with the file and the line."""

    def __init__(self, path: object, problem: str, line: int | None = None) -> None:
        super().__init__(path, problem, line)

    def __str__(self) -> str:
        path, problem, line = self.args
        return f"{path}:{line}: {problem}" if line else f"{path}: {problem}"


class UndefinedError(NbexactError):
    """The model gives no posterior for this input."""


class NotFromCountsError(UndefinedError):
    """The same, for a reason that smoothing the counts would not cure."""


class LimitError(NbexactError):
    """The job is beyond a stated limit."""


def printable(text: str, keep: str = "") -> str:
    r"""Spell out what a terminal would act on or could not encode, except the characters to keep.

    >>> print(printable("caf\xe9 \x1b[2J"))
    café \x1b[2J
    """
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def quoted(text: str, length: int = 40) -> str:
    """Quote a user's text for a one-line message, cut to a readable length."""
    return repr(text if len(text) <= length else text[:length] + "...")


def describe(error: Exception) -> str:
    """Return the one line that reports an expected failure or a refusal by the system."""
    if isinstance(error, OSError) and error.filename:
        return printable(f"{error.filename}: {error.strerror}")
    return printable(str(error))
