"""Which of a file's columns holds which field."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

from apps.tables.rows import FileError, shown

MAX_COLUMNS = 1000

_NOT_A_LETTER = re.compile(r"[\W_]+")
_UNIT_OR_NUMBER = re.compile(r"[(\[][^()\[\]]*[)\]]\s*$|^[0-9]{1,2}[a-z]?\. ")
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z0-9]+(?![a-z])|[0-9]+")
_TIME_OF_DAY = re.compile(r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?")

Recogniser = Callable[[str, Sequence[Any]], int]
"""Given a column's name and its first values: 2 if it surely holds a field, 1 if it may, and 0 if not."""


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation: `Like Count`, `likeCount` and `like_count` are one."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", name[:200]).lower())


def name_parts(name: str) -> list[str]:
    """The words of `close_price`, `closePrice` or `BTC-USD`."""
    return _NAME_PART.findall(name[:200])


@lru_cache(maxsize=2048)
def _spellings(name: str) -> tuple[str, str]:
    """The whole name, then the name less a unit or a number, as in `Close (USD)` and `4. close`."""
    return plain(name), plain(_UNIT_OR_NUMBER.sub("", unicodedata.normalize("NFKC", name)))


def _ends_period(start: Any, end: Any) -> bool:
    """Whether both are epoch times, the second a little later."""
    start, end = str(start), str(end)
    return len(start) >= 10 and start.isdecimal() and end.isdecimal() and 1 < float(end) / (float(start) or 1) < 1.01


@dataclass(frozen=True)
class Columns:
    """What an importer wants from a table.

    `fields` gives each field the names it goes by, best first and split at spaces; `a.b` is also key `b` of the JSON
    object `a`. Each entry of `required` names fields of which a file must have one. `headerless` names the cells of a
    file without a header, by its number of columns ("" skips one). `whole_rows` refuses rows with cells missing.

    A field that no column is named for may be `known_by` its values. So is the first of `times`, if none of them holds
    a time. `measure` is the field after which a JSON file of several series names the key of each.
    """

    fields: Mapping[str, str]
    required: Sequence[str] = ()
    headerless: Mapping[int, Sequence[str]] = field(default_factory=dict)
    whole_rows: bool = False
    times: Sequence[str] = ()
    known_by: Mapping[str, Recogniser] = field(default_factory=dict)
    measure: str = ""
    mapping: Mapping[str, str] = field(default_factory=dict)

    def mapped(self, mapping: Mapping[str, str] | None) -> Self:
        """These columns with the user's own choices, as given by `--map FIELD=COLUMN`. No column means none."""
        for name in mapping or ():
            if name not in self.fields:
                known = ", ".join(name for name in self.fields if not name.startswith("_"))
                raise FileError(f"--map names the unknown field {shown(name)}. The fields are: {known}.")
        return replace(self, mapping={**self.mapping, **mapping}) if mapping else self

    def unnamed(self, cells: Sequence[Any]) -> list[str]:
        """Names for the columns of a file without a header, which has this row."""
        numbers = [f"column {number}" for number in range(1, len(cells) + 1)]
        # Where the time takes two columns, what follows a candle's usual six is anyone's guess.
        rest = self.headerless.get(min(len(cells) - 1, 6))
        if rest and self.times and _TIME_OF_DAY.fullmatch(str(cells[1])):
            return ["date", "time", *rest[1:], *numbers[len(rest) + 1 :]]
        if self.times and len(cells) > 7 and _ends_period(cells[0], cells[6]):  # Binance's order, however far it goes
            longest = self.headerless.get(max(self.headerless, default=0), ())
            if len(longest) > 7:
                return [*longest[: len(cells)], *numbers[len(longest) :]]
        return list(self.headerless.get(len(cells)) or numbers)

    @cached_property
    def _aliases(self) -> dict[str, list[tuple[str, str, tuple[str, ...]]]]:
        """For each field, each alias as (plain name, plain first key, deeper keys)."""
        taken = {plain(column) for column in self.mapping.values()}
        aliases = {}
        for name, spaced in self.fields.items():
            free = [alias for alias in spaced.split() if name.startswith("_") or plain(alias) not in taken]
            paths = [alias.split(".") for alias in ([self.mapping[name]] if name in self.mapping else free) if alias]
            aliases[name] = [(plain("".join(path)), plain(path[0]), tuple(path[1:])) for path in paths]
        return aliases

    @cached_property
    def _fields_by_name(self) -> dict[str, set[str]]:
        fields: dict[str, set[str]] = {}
        for name, aliases in self._aliases.items():
            for alias, _, _ in aliases:
                fields.setdefault(alias, set()).add(name)
        return fields

    def named_in(self, cells: Iterable[str]) -> set[str]:
        """The fields that these cells would name if they were a header."""
        known = self._fields_by_name
        return {name for cell in cells for spelling in _spellings(cell[:200]) for name in known.get(spelling, ())}

    def missing(self, found: Collection[str]) -> list[str]:
        return [choice.split()[0] for choice in self.required if not any(name in found for name in choice.split())]

    def check(self, found: Collection[str], names: Sequence[str]) -> None:
        listed = ", ".join(shown(name) for name in names[:30])
        for name, column in self.mapping.items():
            if column and name not in found:
                raise FileError(f"--map {name}={column} names no column of this file. Its columns are: {listed}.")
        if missing := self.missing(found):
            options = " ".join(f"--map {name}=COLUMN" for name in missing)
            raise FileError(
                f"Found no column for {' or '.join(missing)}. The columns are: {listed}. Choose with {options}."
            )

    def picker(self, names: Sequence[str], *, keyed: bool) -> "Picker":
        """How to take the fields from rows with these columns: by key from JSON objects, or by position."""
        exact: dict[str, list[int]] = {}
        loose: dict[str, list[int]] = {}
        for index, name in enumerate(names):
            whole, bare = _spellings(name[:200])
            exact.setdefault(whole, []).append(index)
            loose.setdefault(bare, []).append(index)
        places: dict[str, list[tuple[Any, tuple[str, ...]]]] = {}
        for name, aliases in self._aliases.items():
            found: list[tuple[int, tuple[str, ...]]] = []
            chosen = self.mapping.get(name, "")
            if chosen and names.count(chosen) == 1:
                found.append((names.index(chosen), ()))
            elif re.fullmatch(r"[1-9][0-9]{0,3}", chosen) and int(chosen) <= len(names):
                found.append((int(chosen) - 1, ()))
            for alias, first, deeper in () if found else aliases:
                indexes = exact.get(alias) or loose.get(alias) or []
                if len(indexes) > 1 and not (found or keyed or name.startswith("_")):
                    numbers = " and ".join(str(index + 1) for index in indexes)
                    raise FileError(
                        f"Columns {numbers} are each called {shown(names[indexes[0]])}. "
                        f"Choose one by its number, as in --map {name}={indexes[0] + 1}."
                    )
                # Of several with one name, none stands in for an empty cell: it may be another coin's.
                if len(indexes) == 1 or (indexes and not found):
                    found.append((indexes[0], ()))
                if keyed and deeper and first in exact:
                    found.append((exact[first][0], deeper))
            if found:
                places[name] = [(names[index] if keyed else index, deeper) for index, deeper in found]
        return Picker(places, names)


class Picker:
    """Takes each field from the best of its columns that is filled."""

    def __init__(self, places: dict[str, list[tuple[Any, tuple[str, ...]]]], names: Sequence[str]) -> None:
        self.columns = {
            name: ".".join([key if isinstance(key, str) else names[key], *deeper])
            for name, ((key, deeper), *_) in places.items()
        }
        self.keys = {key for found in places.values() for key, _ in found}
        self._direct = [(name, found[0][0]) for name, found in places.items() if len(found) == 1 and not found[0][1]]
        self._searched = [(name, found) for name, found in places.items() if len(found) > 1 or found[0][1]]

    def pick(self, cells: Any) -> dict[str, Any]:
        row = {}
        for name, key in self._direct:
            row[name] = cells[key]
        for name, found in self._searched:
            for key, deeper in found:
                value = cells[key]
                for inner in deeper:
                    value = value.get(inner) if isinstance(value, dict) else None
                if value == "":
                    row[name] = value
                elif value is not None and not isinstance(value, dict):
                    row[name] = value
                    break
        return row
