"""Running a backtest on the stored history, and keeping its record."""

from collections.abc import Callable
from datetime import date

from apps.concepts import updating
from apps.core import clock
from apps.core.errors import Invalid
from apps.forecasts import hindsight
from apps.forecasts import history as histories
from apps.forecasts.models import Backtest
from apps.markets.coins import coin_ids
from ml.forecast.history import History, TooLittleData
from ml.train.forecast.walk import walk_forward

KEPT = 50


def history_with(target: str, symbols: list[str], *, sentiment: bool) -> History:
    """The stored history, which must hold these coins."""
    if sentiment:
        updating.catch_up()  # or the result would depend on how far the schedule had got
    history = histories.load(target, sentiment=sentiment)
    missing = [symbol for symbol in symbols if history is None or symbol not in history.coins]
    if history is None or missing:
        raise Invalid(f"There is no {target} history for {', '.join(missing) or 'any coin'}.", field="coins")
    return history


def run(backtest: Backtest, *, progress: Callable[[date], None] | None = None) -> None:
    """Fill in and save the backtest."""
    if backtest.start >= backtest.end:
        raise Invalid("`from` must be earlier than `to`, which is exclusive.", field="from")
    symbols = list(coin_ids(backtest.coins)) if backtest.coins else []
    history = history_with(backtest.target, symbols, sentiment=backtest.with_sentiment)
    try:
        walk = walk_forward(
            backtest.model,
            history,
            start=backtest.start,
            end=backtest.end,
            coins=symbols,
            refit_days=backtest.refit_days,
            progress=progress,
        )
    except TooLittleData as error:
        raise Invalid(str(error), field="from") from None
    backtest.coins = [coin for coin in history.coins if coin in walk.record.coin]
    backtest.record = walk.record.to_bytes()
    if walk.without_sentiment:
        backtest.record_without_sentiment = walk.without_sentiment.to_bytes()
    backtest.notes = hindsight.notes(walk.record, walk.features)
    backtest.scored_later = backtest.with_sentiment and hindsight.scored_later(walk.record)
    backtest.finished_at = clock.now()
    backtest.save()
    finished = Backtest.objects.exclude(finished_at=None).order_by("-pk").values_list("pk", flat=True)
    Backtest.objects.filter(pk__in=list(finished[KEPT:])).only("pk").delete()
