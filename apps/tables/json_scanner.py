"""Stepping through JSON of any size, one bounded value at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from apps.tables.rows import FileError
from apps.tables.streams import CHUNK, is_utf8

MAX_VALUE = 8 * 2**20  # characters in one line or row
MAX_CONTAINERS = 500_000  # objects and arrays in one value: parsed, each takes 25 times the room of "{},"
MAX_DEPTH = 1024  # orjson's own limit

TOO_LONG = f"a JSON row or page has over {MAX_VALUE:,} characters or {MAX_CONTAINERS:,} objects"
TOO_DEEP = f"JSON is nested too deeply (the limit is {MAX_DEPTH:,} levels)"
STARTS_ROWS = re.compile(r"\[\s*[\[{\]]")
DECODER = json.JSONDecoder(strict=False)
NOT_DATA = ("```", "//", "#")  # how the fences and comments around pasted JSON start
_BETWEEN = re.compile(rf"[\s,]*(?:(?:{'|'.join(NOT_DATA)}).*[\s,]*)*")
_AHEAD = 1024  # characters that are held past the position, so that a token is seen whole


class Scanner:
    def __init__(self, text: TextIO) -> None:
        self._text, self._buffer, self._at, self._ended = text, "", 0, False
        self.line = 1
        self.characters = 0  # read so far
        self.was_text = True  # false if the last value held bytes that could not be decoded

    def peek(self) -> str:
        """The character with which the next value or bracket starts, or "" at the end."""
        while True:
            start = _BETWEEN.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            self.line += self._buffer.count("\n", self._at, start)
            self._at = start
            if self._ended or len(self._buffer) - start > _AHEAD:
                return self._buffer[start : start + 1]
            self._read_more()

    def is_at_rows(self) -> bool:
        """Whether an array of objects or of arrays comes next."""
        return self.peek() == "[" and bool(STARTS_ROWS.match(self._buffer, self._at))

    def value(self) -> Any:
        """The value that `peek` has come to."""
        while True:
            buffer, at = self._buffer, self._at
            try:
                value, self._at = DECODER.raw_decode(buffer, at)
            except RecursionError:
                raise FileError(f"Line {self.line}: {TOO_DEEP}.") from None
            except ValueError as error:
                broken_at = getattr(error, "pos", at)
                if self._ended or (broken_at < len(buffer) - 16 and "Unterminated" not in str(error)):
                    line = self.line + buffer.count("\n", at, broken_at)
                    raise FileError(f"Line {line} is not valid JSON: {reason(error)}.") from None
                if len(buffer) - at > MAX_VALUE:
                    raise self._too_long() from None
                self._read_more()
            else:
                self.line += buffer.count("\n", at, self._at)
                self.was_text = buffer.isascii() or is_utf8(buffer[at : self._at])
                return value

    def members(self) -> Iterator[str]:
        """Step into the array or object that `peek` has come to, and stop before each value for the caller to take it.

        Gives the value's key, or "" in an array.
        """
        is_array = self._buffer[self._at] == "["
        self._at += 1
        while (following := self.peek()) != "}]"[is_array]:
            if not following:
                what = "array" if is_array else "object"
                raise FileError(f"The file is cut short: its JSON {what} is still open at line {self.line}.")
            key = ""
            if not is_array:
                key = self.value()
                if self.peek() != ":" or not isinstance(key, str):
                    raise FileError(f"Line {self.line} is not valid JSON: expecting a key and ':'.")
                self._at += 1
                self.peek()
            yield key
        self._at += 1

    def skip(self, levels: int = 3) -> None:
        """Pass over a value. It is stepped into, as it may be too large to be held."""
        if levels and self.peek() in ("[", "{"):
            for _ in self.members():
                self.skip(levels - 1)
        else:
            self.value()

    def _read_more(self) -> None:
        held = len(self._buffer) - self._at
        more = self._text.read(min(max(CHUNK, 3 * held), max(MAX_VALUE + 1 - held, 1)))
        self._buffer, self._at, self._ended = self._buffer[self._at :] + more, 0, not more
        self.characters += len(more)
        if is_crowded(self._buffer):
            raise self._too_long()

    def _too_long(self) -> FileError:
        return FileError(f"Line {self.line}: {TOO_LONG}. Save it as JSON Lines or as one array.")


def is_crowded(text: str) -> bool:
    return text.count("{") + text.count("[") > MAX_CONTAINERS


def reason(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at').lower()} at character {error.colno}"
    return "a number is too long"
