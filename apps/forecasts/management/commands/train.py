from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from apps.concepts.refresh import refresh
from apps.core import commands
from apps.forecasts import backtests, history, versions
from apps.forecasts.management.options import add_target
from ml.forecast.history import TARGETS, TooLittleData
from ml.forecast.horizons import DAILY, HORIZONS, Horizon
from ml.forecast.model import DEFAULT_MODEL, NETWORKS


class Command(commands.Command):
    help = "Refresh embeddings and concepts, then train a forecaster for each horizon and promote it if it does better."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_target(parser, default=None)
        parser.add_argument("--horizon", choices=list(HORIZONS), nargs="+", help="By default, all that have history.")
        parser.add_argument("--model", choices=NETWORKS, default=DEFAULT_MODEL)
        parser.add_argument("--force", action="store_true", help="Train even if the data has not changed.")
        parser.add_argument("--forecasts-only", action="store_true", help="Leave embeddings and concepts as they are.")

    def handle(self, *, target: str | None, horizon: list[str] | None, forecasts_only: bool, **options: Any) -> None:
        if not forecasts_only:
            refresh(lambda step: self.stderr.write(step, style_func=str))
        asked = [
            (one, ahead)
            for one in ([target] if target else TARGETS)
            for ahead in sorted(history.horizons_of(one), key=lambda ahead: ahead != DAILY)
            if not horizon or ahead.name in horizon
        ]
        if not asked:
            raise CommandError(f"{target} is daily, and is forecast only 1d ahead.")
        wanted = [(one, ahead) for one, ahead in asked if history.spans(one, ahead.step)] or asked[:1]
        refusals = [self._train(one, ahead, options["model"], options["force"]) for one, ahead in wanted]
        if (target or horizon) and all(refusals):
            raise CommandError(refusals[0])

    def _train(self, target: str, horizon: Horizon, kind: str, force: bool) -> str | None:
        """Returns why there was too little to train on, if so."""
        name = target if horizon == DAILY else f"{target} {horizon}"
        self.stderr.write(f"Training the {name} forecaster", style_func=str)
        try:
            version = versions.train(target=target, horizon=horizon.name, kind=kind, force=force)
        except TooLittleData as error:
            self.stdout.write(f"{name}: not trained. {error}")
            return f"{name}: {error}"
        if version is None:
            self.stdout.write(f"{name}: skipped, as the data is unchanged.")
        else:
            outcome = "promoted" if version.status == version.Status.SERVING else "rejected"
            self.stdout.write(f"{name}: {version} trained on {version.device} and {outcome}. {version.reason}")
        if (serving := versions.serving(target, horizon.name)) and (queued := backtests.first_backtest(serving)):
            queued.save()
            self.stdout.write(
                f"{name}: queued a backtest from {queued.start} to {queued.end}, for the schedule to run."
            )
        return None
