from argparse import ArgumentParser
from typing import Any

from apps.core import commands
from apps.imports import listing


class Command(commands.Command):
    help = "List imports of documents, prices and indicators, newest first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--limit", type=int, default=listing.PAGE_SIZE)

    def handle(self, *, limit: int, **options: Any) -> None:
        rows = listing.list_imports(limit=max(limit, 1))
        if not rows:
            self.stdout.write("Nothing has been imported.")
            return
        self.stdout.write(f"{'ID':<6}{'Started (UTC)':<18}{'Holds':<11}{'Status':<9}{'Added':>9}{'Known':>9}  File")
        for row in rows:
            self.stdout.write(
                f"{row['id']:<6}{row['started_at']:%Y-%m-%d %H:%M}  {row['content']:<11}{row['status']:<9}"
                f"{row['added'] + row['corrected']:>9}{row['known']:>9}  "
                f"{row['file'] or '(not recorded)'} {listing.spelled(row['options'])}".rstrip()
            )
