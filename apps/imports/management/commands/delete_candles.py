from argparse import ArgumentParser
from typing import Any

from apps.core import clock, commands
from apps.imports import undoing
from apps.markets.candles import STORED_INTERVALS


class Command(commands.Command):
    help = "Take back a range of a coin's candles, whoever stored them. Earlier `as_of`s still give them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--coin", required=True)
        parser.add_argument("--from", required=True, dest="start", metavar="TIME")
        parser.add_argument("--to", required=True, dest="end", metavar="TIME", help="Not included.")
        parser.add_argument("--venue", help="As `GET prices` names it. By default, every venue.")
        parser.add_argument("--interval", choices=STORED_INTERVALS, help="By default, both.")

    def handle(self, *, coin: str, start: str, end: str, venue: str | None, interval: str | None, **_: Any) -> None:
        first, last = clock.parse_time(start, field="from"), clock.parse_time(end, field="to")
        removed = undoing.delete_candles(coin=coin, start=first, end=last, venue=venue, interval=interval)
        self.stdout.write(f"{removed} removed")
