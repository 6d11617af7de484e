"""How each strategy has done, on paper and over a backtest."""

from collections.abc import Sequence
from datetime import date
from typing import Literal, NotRequired, TypedDict

import numpy as np

from apps.core.errors import NotFound
from apps.forecasts.models import Backtest, Strategy
from apps.markets.coins import coin_ids
from ml.forecast import trading
from ml.forecast.history import PRICE
from ml.forecast.horizons import DAILY
from ml.forecast.record import Record


class Performance(TypedDict):
    """The Sharpe ratio is for a 365-day year, with no risk-free rate."""

    equity: float
    total_return: float
    max_drawdown: float
    sharpe: float | None


class EquityPoint(TypedDict):
    """After the trade at the start of `day`."""

    day: date
    equity: float
    drawdown: float
    buy_and_hold: float


class TradingRecord(TypedDict):
    """A strategy beside buying the coin on the first day and holding it."""

    record: Literal["paper", "backtest"]
    model: str | None
    hindsight: bool
    first_day: date
    last_day: date
    trades: int
    strategy: Performance
    buy_and_hold: Performance
    curve: NotRequired[list[EquityPoint]]


class StrategyRow(TypedDict):
    """`paper` is the daily account; `backtest` replays the rules on the coin's newest daily price backtest."""

    id: int
    name: str
    coin: str
    buy_above: float
    sell_below: float
    min_sentiment: float | None
    position: float
    fee_bps: float
    slippage_bps: float
    starting_cash: float
    running: bool
    paper: TradingRecord | None
    backtest: TradingRecord | None


def strategy_rows(
    *, coins: Sequence[str] | None = None, pk: int | None = None, curves: bool = False
) -> list[StrategyRow]:
    found = Strategy.objects.filter(coin__in=coin_ids(coins).values()) if pk is None else Strategy.objects.filter(pk=pk)
    strategies = list(found.select_related("coin").prefetch_related("days"))
    if pk is not None and not strategies:
        raise NotFound("There is no such strategy.", field="id")
    backtests = _newest_backtests(strategies)
    settings = list(StrategyRow.__annotations__)[:-2]
    return [
        {name: getattr(strategy, name) for name in settings}  # type: ignore[misc]
        | {
            "coin": strategy.coin.symbol,
            "paper": _paper_record(strategy, curves),
            "backtest": _backtest_record(strategy, *backtests[strategy.pk], curves)
            if strategy.pk in backtests
            else None,
        }
        for strategy in strategies
    ]


def _paper_record(strategy: Strategy, curves: bool) -> TradingRecord | None:
    if not (days := strategy.days.all()):
        return None
    dates, prices = np.array([one.day for one in days], "datetime64[D]"), np.array([one.price for one in days])
    accounts = [trading.Account(one.cash, one.units) for one in days]
    return _summary(trading.curve(strategy.rules, strategy.starting_cash, dates, prices, accounts), curves)


def _newest_backtests(strategies: Sequence[Strategy]) -> dict[int, tuple[Backtest, Record]]:
    """By strategy. One with a sentiment threshold could never buy in a backtest that left sentiment out."""
    finished = Backtest.objects.filter(target=PRICE, horizon=DAILY.name).exclude(record=None).order_by("pk")
    newest = {
        strategy.pk: pk
        for pk, coins, with_sentiment in finished.values_list("pk", "coins", "with_sentiment")
        for strategy in strategies
        if strategy.coin.symbol in coins and (with_sentiment or strategy.min_sentiment is None)
    }
    chosen = finished.filter(pk__in=newest.values()).defer("record_without_sentiment", "input_gains")
    loaded = {one.pk: (one, Record.from_bytes(bytes(one.record or b""))) for one in chosen}
    return {strategy: loaded[pk] for strategy, pk in newest.items()}


def _backtest_record(strategy: Strategy, backtest: Backtest, record: Record, curves: bool) -> TradingRecord:
    curve = trading.replay(strategy.rules, strategy.starting_cash, record[record.coin == strategy.coin.symbol])
    summary = _summary(curve, curves)
    summary["record"], summary["model"] = "backtest", backtest.model
    summary["hindsight"] = backtest.hindsight or (backtest.scored_later and strategy.min_sentiment is not None)
    return summary


def _summary(curve: trading.Curve, curves: bool) -> TradingRecord:
    own, held = (Performance(**trading.performance(curve.day, one)._asdict()) for one in (curve.equity, curve.held))  # type: ignore[typeddict-item]
    summary = TradingRecord(
        record="paper",
        model=None,
        hindsight=False,
        first_day=curve.day[0].item(),
        last_day=curve.day[-1].item(),
        trades=curve.trades,
        strategy=own,
        buy_and_hold=held,
    )
    if curves:
        columns = (
            column[1:].tolist() for column in (curve.day, curve.equity, trading.drawdown(curve.equity), curve.held)
        )
        summary["curve"] = [
            EquityPoint(day=day, equity=equity, drawdown=drawdown, buy_and_hold=hold)
            for day, equity, drawdown, hold in zip(*columns, strict=True)
        ]
    return summary
