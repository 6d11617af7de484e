import time
from typing import Any

from apps.core import commands
from apps.sentiment import editions
from apps.sentiment.writing import scoring


class Command(commands.Command):
    help = "Score what imports and rescorings have waiting, until stopped. A large one starts this beside itself."

    def handle(self, **options: Any) -> None:
        editions.reader_for(editions.wanted())
        while True:
            if not scoring.score_bulk():
                time.sleep(0.05)
