"""Options that several forecast commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from datetime import date
from pathlib import Path

from apps.core import clock
from apps.core.errors import Invalid
from ml.forecast.history import PRICE, TARGETS
from ml.forecast.horizons import DAILY, HORIZONS


def day(text: str) -> date:
    try:
        return clock.parse_time(text, field="day").date()
    except Invalid as error:
        raise ArgumentTypeError(str(error)) from None


def whole_number(most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.strip().isdecimal() and 1 <= int(text) <= most):
            raise ArgumentTypeError(f"Give a whole number from 1 to {most}.")
        return int(text)

    return read


def new_file(text: str) -> Path:
    """Checked now, so that a long run does not end with nowhere to write."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise ArgumentTypeError(f"{text} is not a file in an existing folder.")
    return path


def add_range(parser: ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument("--from", dest="start", type=day, metavar="DAY", required=required, help="Inclusive.")
    parser.add_argument("--to", dest="end", type=day, metavar="DAY", required=required, help="Exclusive.")


def add_target(parser: ArgumentParser, *, default: str | None = PRICE) -> None:
    parser.add_argument("--target", choices=TARGETS, default=default)


def add_horizon(parser: ArgumentParser) -> None:
    parser.add_argument("--horizon", choices=list(HORIZONS), default=DAILY.name, help="How far ahead. By default, 1d.")
