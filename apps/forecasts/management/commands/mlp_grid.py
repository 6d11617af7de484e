from argparse import ArgumentParser
from collections.abc import Callable
from datetime import date
from itertools import product
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from apps.core import commands
from apps.forecasts import backtests, hindsight
from apps.forecasts.management.options import add_range, add_target, day, new_file, whole_number
from apps.markets.coins import coin_ids
from apps.tables.writing import write_csv
from ml.forecast.history import TooLittleData
from ml.train.forecast import grid


def _numbers(most: int) -> Callable[[str], list[int]]:
    return lambda text: [whole_number(most)(part) for part in text.split(",")]


class Command(commands.Command):
    help = "Run the grid of Kim et al. (2017) for one coin: rise or fall, by days of input and hidden layers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_range(parser)
        add_target(parser)
        parser.add_argument("--coin", default="BTC")
        parser.add_argument("--windows", type=_numbers(60), default=grid.WINDOWS, metavar="3,5,7,12")
        parser.add_argument("--layers", type=_numbers(10), default=grid.DEPTHS, metavar="1,2,3,5")
        parser.add_argument("--epochs", type=whole_number(1000), default=10)
        parser.add_argument(
            "--split", choices=["final", "walk", "both"], default="final", help="`final` is the last 10%%."
        )
        parser.add_argument(
            "--text", choices=["with", "without", "both"], default="with", help="Sentiment and concepts."
        )
        parser.add_argument("--walk-from", type=day, metavar="DAY", help="By default, the middle of the range.")
        parser.add_argument("--refit-days", type=whole_number(36_500), default=365, metavar="DAYS")
        parser.add_argument("--output", type=new_file, metavar="FILE.csv")

    def handle(self, *, start: date | None, end: date | None, output: Path | None, **options: Any) -> None:
        ids = coin_ids([options["coin"]], field="coin")
        history = backtests.history_with(options["target"], list(ids), sentiment=options["text"] != "without")
        history = history.only(tuple(ids)).trimmed()
        history = history.before(end or history.forecast_day(len(history) - 1)).since(start or history.start)
        if not len(history):
            raise CommandError("There is no history in that range.")
        self.stderr.write(f"Inputs: {', '.join([history.target, *sorted(history.inputs)])}", str)
        splits = ["final", "walk"] if options["split"] == "both" else [options["split"]]
        texts = ["with", "without"] if options["text"] == "both" else [options["text"]]

        shapes = {"windows": options["windows"], "depths": options["layers"]}
        shapes |= {name: options[name] for name in ("epochs", "walk_from", "refit_days")}

        cells, notes = [], dict[str, None]()
        self._write_row(grid.Cell._fields)
        try:
            for split, text in product(splits, texts):
                for cell, walk in grid.run(
                    history if text == "with" else history.without_sentiment(), split=split, **shapes
                ):
                    cells.append(cell)
                    notes |= dict.fromkeys(hindsight.notes(walk.record, walk.features))
                    self._write_row(cell)
        except TooLittleData as error:
            raise CommandError(str(error)) from None
        for note in notes:
            self.stdout.write(f"Marked hindsight. {note}")
        if output:
            with output.open("w", newline="") as stream:
                write_csv(stream, grid.Cell._fields, cells)

    def _write_row(self, values: tuple) -> None:
        self.stdout.write("".join(f"{value!s:>10}" for value in values))
        self.stdout.flush()
