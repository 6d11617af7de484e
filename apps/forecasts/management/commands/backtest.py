from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

import numpy as np
from django.core.management.base import CommandError

from apps.core import commands
from apps.forecasts import backtests, daily_file
from apps.forecasts.management import reports
from apps.forecasts.management.options import add_horizon, add_range, add_target, new_file, whole_number
from apps.forecasts.models import Backtest
from apps.forecasts.scorecard import backtest_entry
from apps.tables.writing import write_csv
from ml.forecast.history import PRICE, TooLittleData
from ml.forecast.model import BASELINES, DEFAULT_MODEL, NETWORKS, QUANTILE_NAMES, REFIT_DAYS
from ml.forecast.record import Record
from ml.train.forecast.walk import final_share

FEWEST_FILE_ROWS = 60


class Command(commands.Command):
    help = "Walk a model forward over past days, refitting as it goes, and add the result to the scorecard."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_range(parser)
        add_target(parser)
        add_horizon(parser)
        parser.add_argument(
            "--coins",
            default="",
            help=f"Such as BTC,ETH. By default the {backtests.MOST_COINS} largest. Training pools the largest anyway.",
        )
        parser.add_argument(
            "--model", choices=(*NETWORKS, *BASELINES), help="By default ensemble, or lstm with --file."
        )
        parser.add_argument("--no-sentiment", action="store_true", help="Leave out sentiment and concepts.")
        parser.add_argument("--refit-days", type=whole_number(36_500), default=REFIT_DAYS, metavar="DAYS")
        parser.add_argument("--output", type=new_file, metavar="FILE.csv", help="Write every forecast here.")
        parser.add_argument("--file", type=Path, help="Test on the last fifth of a file such as `export_daily` writes.")
        parser.add_argument("--queued", type=int, help=SUPPRESS)

    def handle(self, *, file: Path | None, output: Path | None, **options: Any) -> None:
        record = self._from_file(file, options) if file else self._from_database(options)
        if output:
            # The file's rows have no dates, so its days are row numbers.
            days = (record.day - np.datetime64(daily_file.FIRST_DAY)).astype(int) + 1 if file else record.day
            starts = np.full(len(record), "") if file else np.datetime_as_string(record.start, timezone="UTC")
            columns = {"coin": record.coin, "day": days, "p_up": record.p_up}
            columns |= dict(zip(QUANTILE_NAMES, record.quantiles.T, strict=True))
            columns |= {"actual": record.actual, "start": starts, "horizon": np.full(len(record), record.horizon.name)}
            columns |= {"last": record.last}
            with output.open("w", newline="") as stream:
                write_csv(stream, list(columns), zip(*(column.tolist() for column in columns.values()), strict=True))

    def _from_database(self, options: dict[str, Any]) -> Record:
        if options["queued"]:
            backtest = Backtest.objects.get(pk=options["queued"])
        elif not (options["start"] and options["end"]):
            raise CommandError("Give --from and --to, or --file.")
        else:
            backtest = Backtest(
                model=options["model"] or DEFAULT_MODEL,
                coins=[coin for coin in options["coins"].split(",") if coin.strip()],
                with_sentiment=not options["no_sentiment"],
                **{name: options[name] for name in ("target", "horizon", "start", "end", "refit_days")},
            )
        backtests.run(backtest, progress=lambda day: self.stderr.write(f"Fitting on the days before {day}", str))
        entry = backtest_entry(backtest)
        self.stdout.write(reports.summary(entry.row()))
        return entry.record

    def _from_file(self, file: Path, options: dict[str, Any]) -> Record:
        if (
            options["start"]
            or options["end"]
            or options["coins"]
            or (options["target"], options["horizon"]) != (PRICE, "1d")
        ):
            raise CommandError(
                "--file holds one coin's undated days, so it takes no --from, --to, --coins, --target or --horizon."
            )
        history, model = daily_file.read(file), options["model"] or "lstm"
        if len(history) < FEWEST_FILE_ROWS:
            raise CommandError(f"{file.name} has {len(history)} rows, and a backtest needs {FEWEST_FILE_ROWS}.")
        try:
            record = final_share(model, history.without_sentiment() if options["no_sentiment"] else history, 0.2).record
        except TooLittleData as error:
            raise CommandError(str(error)) from None
        self.stdout.write(reports.file_errors(record, model=model, rows=len(history)))
        return record
