from argparse import ArgumentParser

from apps.documents.models import Content
from apps.imports.management.file_command import FileCommand
from apps.markets.indicators import PERIODS


class Command(FileCommand):
    help = "Import a series, such as a transaction count or a funding rate, for forecasts to use."
    content = Content.INDICATOR
    measure = "value"
    passed = ("name", "coin", "provider", "credit", "delay_hours", "interval")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--name", required=True, help="Such as tx_count or fear_greed.")
        parser.add_argument("--coin", help="Without it, the series is market-wide.")
        parser.add_argument("--provider", help="Series of different providers are never joined. By default, 'file'.")
        parser.add_argument("--credit", default="", help="The credit that the provider asks for.")
        parser.add_argument(
            "--delay",
            type=float,
            metavar="HOURS",
            dest="delay_hours",
            help="From a period's end until its value is published. By default 6; 0 for fear_greed and for hours.",
        )
        parser.add_argument(
            "--interval", choices=PERIODS, help="What each value covers. By default, told from the times."
        )
        super().add_arguments(parser)
