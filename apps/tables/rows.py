"""What can go wrong with a file, and how it is told to the person who sent it."""

import shlex
from typing import NamedTuple


class FileError(Exception):
    """The file cannot be read, or can be read in two ways. The message names the cause and the cure."""


class RowError(ValueError):
    """One row is wrong; the others are unaffected."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(f"{field}: {message}")
        self.field = field
        self.message = message


class BadRow(NamedTuple):
    line: int
    message: str


class PassedOver(BadRow):
    """A row that is in order, but is not what is being imported."""


def quoted(argument: str) -> str:
    """An argument in a piece of advice, as it would be typed."""
    return shlex.quote(argument[:200].encode(errors="replace").decode())


def shown(value: object) -> str:
    """A value from a file, made short and printable for a message."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
