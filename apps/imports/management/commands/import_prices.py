from argparse import ArgumentParser
from datetime import date

from apps.documents.models import Content
from apps.imports.management.file_command import FileCommand
from apps.markets.candles import STORED_INTERVALS


class Command(FileCommand):
    help = "Import a coin's candles. Finer ones are summed into hours, and whole days of hours into days."
    content = Content.PRICES
    measure = "close"
    passed = ("coin", "interval", "venue", "quote", "volume_unit", "first_day", "force")

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--coin", required=True)
        parser.add_argument("--venue", help="Where the prices are from. By default, what the layout shows, or 'file'.")
        parser.add_argument("--quote", help="The dollar they are in, such as USDT. By default, the file's, or USD.")
        parser.add_argument("--volume-unit", metavar="SYMBOL", help="The coin or the dollar that volumes count.")
        parser.add_argument("--interval", choices=STORED_INTERVALS, help="By default, told from the times.")
        parser.add_argument("--first-day", type=date.fromisoformat, metavar="DAY", help="For a file without dates.")
        parser.add_argument("--force", action="store_true", help="Accept prices that seem to be another coin's.")
        super().add_arguments(parser)
