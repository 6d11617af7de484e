from typing import Any

from apps.core import commands
from apps.sentiment.models import RescoreRequest
from apps.sentiment.writing import publishing


class Command(commands.Command):
    help = "Score every document again, as after an upgrade that ships a better model. Earlier `as_of` reads are kept."

    def handle(self, **options: Any) -> None:
        RescoreRequest.objects.create()
        publishing.catch_up(self.stderr.write)
