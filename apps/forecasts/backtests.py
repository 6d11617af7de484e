"""Running a backtest on the stored history, and keeping its record."""

from collections.abc import Callable
from datetime import date, timedelta

from apps.concepts import updating
from apps.core import clock
from apps.core.clock import DAY
from apps.core.errors import Invalid
from apps.forecasts import hindsight
from apps.forecasts import history as histories
from apps.forecasts.models import Backtest, ModelVersion
from apps.markets.coins import coin_ids
from apps.stories import grouping
from ml.forecast.history import History, TooLittleData
from ml.forecast.horizons import DAILY, HORIZONS, Horizon
from ml.forecast.record import pack
from ml.train.forecast.promotion import enough_days
from ml.train.forecast.walk import walk_forward

# Of each horizon. A year's hourly record of eight coins takes 12 MB.
KEPT, HOURLY_KEPT = 50, 10
MOST_COINS, MOST_FORECASTS = 50, 600_000
FIRST_DAYS = 365


def history_with(
    target: str, symbols: list[str], *, sentiment: bool, horizon: Horizon = DAILY, tested: range | None = None
) -> History:
    """The stored history, which must hold these coins."""
    own = histories.spans(target, horizon.step)
    if not own or (missing := [symbol for symbol in symbols if symbol not in own]):
        named = ", ".join(missing) if own else ", ".join(symbols) or "any coin"
        raise Invalid(f"There is no {'hourly ' * horizon.hourly}{target} history for {named}.", field="coins")
    if sentiment:
        # Or the result would depend on how far the schedule had got.
        updating.catch_up()
        grouping.catch_up()
    if (history := histories.load(target, horizon, coins=symbols, tested=tested, sentiment=sentiment)) is None:
        raise Invalid(f"There is no {target} history to test in that range.", field="from")
    return history


def check(backtest: Backtest) -> list[str]:
    """Refuse a backtest that cannot run, or return the coins that it would forecast."""
    horizon = HORIZONS[backtest.horizon]
    if backtest.start >= backtest.end:
        raise Invalid("`from` must be earlier than `to`, which is exclusive.", field="from")
    if horizon not in histories.horizons_of(backtest.target):
        raise Invalid(f"{backtest.target} is daily, and is forecast only 1d ahead.", field="horizon")
    own = histories.spans(backtest.target, horizon.step)
    symbols = list(coin_ids(backtest.coins)) if backtest.coins else list(own)[:MOST_COINS]
    if len(symbols) > MOST_COINS:
        raise Invalid(f"Test at most {MOST_COINS} coins at once.", field="coins")
    first, stop = map(histories.start_of, (backtest.start, backtest.end))
    spans = (own[symbol] for symbol in symbols if symbol in own)
    if (
        count := sum(len(range(max(one.start, first), min(one.stop, stop), one.step)) for one in spans)
    ) > MOST_FORECASTS:
        raise Invalid(
            f"That is {count:,} forecasts. Choose coins or days for at most {MOST_FORECASTS:,}.", field="coins"
        )
    return symbols


def run(backtest: Backtest, *, progress: Callable[[date], None] | None = None) -> None:
    """Fill in and save the backtest."""
    symbols, horizon = check(backtest), HORIZONS[backtest.horizon]
    tested = range(histories.start_of(backtest.start), histories.start_of(backtest.end), horizon.step)
    history = history_with(backtest.target, symbols, sentiment=backtest.with_sentiment, horizon=horizon, tested=tested)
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
    backtest.start, backtest.end = walk.record.day.min().item(), (walk.record.day.max() + 1).item()
    backtest.record, backtest.input_gains = walk.record.to_bytes(), pack(walk.savings)
    if walk.without_sentiment:
        backtest.record_without_sentiment = walk.without_sentiment.to_bytes()
    backtest.notes = hindsight.notes(walk.record, walk.features)
    backtest.scored_later = backtest.with_sentiment and hindsight.scored_later(walk.record)
    backtest.finished_at = clock.now()
    backtest.save()
    finished = Backtest.objects.filter(horizon=horizon.name).exclude(finished_at=None).order_by("-pk")
    old = list(finished.values_list("pk", flat=True)[HOURLY_KEPT if horizon.hourly else KEPT :])
    Backtest.objects.filter(pk__in=old).only("pk").delete()


def first_backtest(version: ModelVersion) -> Backtest | None:
    """The unsaved backtest that gives a kind of model a record, if one is due: the pool's last year, or less.

    One is due again when the history has grown to allow twice the days, as it does while a first start collects.
    """
    horizon = HORIZONS[version.horizon]
    own = histories.spans(version.target, horizon.step)
    pool = histories.pool_of(own, horizon.step)
    known = (histories.start_of(version.cutoff) - min(own[symbol].start for symbol in pool)) // DAY
    days = min(FIRST_DAYS, known // 2, known - enough_days(horizon) + 20)
    same = {"model": version.kind, "target": version.target, "horizon": version.horizon}
    lengths = [(end - start).days for start, end in Backtest.objects.filter(**same).values_list("start", "end")]
    if days <= horizon.ahead or max(lengths, default=0) * 2 >= days:
        return None
    return Backtest(**same, coins=list(pool), start=version.cutoff - timedelta(days), end=version.cutoff)
