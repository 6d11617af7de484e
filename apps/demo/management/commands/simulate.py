from typing import Any

from apps.core import commands
from apps.demo.simulation import simulate


class Command(commands.Command):
    help = "Bring the demo's simulated data up to now. `up --demo` runs this."

    def handle(self, **options: Any) -> None:
        simulate(lambda step: self.stderr.write(step, style_func=str))
