"""Reading issued forecasts."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal, TypedDict

from django.db.models import Max, OuterRef, QuerySet, Subquery

from apps.core import clock
from apps.forecasts.models import Forecast
from apps.markets.coins import coin_ids
from apps.markets.models import Coin
from ml.forecast.history import PRICE
from ml.forecast.horizons import DAILY, HORIZONS
from ml.forecast.model import LEVELS

Verdict = Literal["proven", "none", "too_early"]
Target = Literal["price", "tx_count"]
HorizonName = Literal["1h", "4h", "1d", "7d"]
QUANTILE_KEYS = [str(level) for level in LEVELS]


class Skill(TypedDict):
    """Whether the record beats the baseline by more than luck would."""

    direction: Verdict
    range: Verdict


class ForecastRow(TypedDict):
    """The price or count at `end`: the chance that it tops `last`, the one at `start`, and its quantiles by level."""

    coin: str
    target: Target
    day: date
    cutoff: datetime
    issued_at: datetime
    p_up: float
    last: float
    quantiles: Annotated[dict[str, float], *QUANTILE_KEYS]
    model: str
    uses_sentiment: bool
    stale: bool
    skill: Skill
    actual: float | None
    horizon: HorizonName
    start: datetime
    end: datetime
    record: Literal["live", "backtest"]


_WORKED_OUT = ("coin", "day", "skill", "end", "record")
_STORED = [name for name in ForecastRow.__annotations__ if name not in _WORKED_OUT]


def newest_forecasts(
    ids: Iterable[int], *, target: str, horizon: str, issued_by: datetime | None = None
) -> QuerySet[Forecast]:
    own = Forecast.objects.filter(coin=OuterRef("pk"), target=target, horizon=horizon)
    own = own.filter(issued_at__lte=issued_by) if issued_by else own
    newest = Coin.objects.filter(pk__in=ids).values(newest=Subquery(own.order_by("-start").values("pk")[:1]))
    return Forecast.objects.filter(pk__in=newest)


def forecast_rows(
    *, coins: Sequence[str] | None = None, target: str = PRICE, horizon: str = DAILY.name, starts: range | None = None
) -> list[ForecastRow]:
    """Forecasts for the periods that begin at `starts`, by coin and time. Without those, each coin's latest."""
    ids = coin_ids(coins)
    if starts is None:
        found = newest_forecasts(ids.values(), target=target, horizon=horizon)
    else:
        first, stop = (clock.from_epoch(starts.start + count * starts.step) for count in (0, len(starts)))
        found = Forecast.objects.filter(
            coin__in=ids.values(), target=target, horizon=horizon, start__gte=first, start__lt=stop
        )
    by_coin: dict[str, list[ForecastRow]] = {symbol: [] for symbol in ids}
    for _, row in _rows(found.order_by("start")):
        by_coin[row["coin"]].append(row)
    return [row for rows in by_coin.values() for row in rows]


def newest_rows(ids: Iterable[int], *, issued_by: datetime | None) -> list[ForecastRow]:
    """Each coin's newest forecast of its price for a day, now or at some time."""
    return [row for _, row in _rows(newest_forecasts(ids, target=PRICE, horizon=DAILY.name, issued_by=issued_by))]


def newest_id() -> int:
    return Forecast.objects.aggregate(newest=Max("pk"))["newest"] or 0


def issued_after(after_id: int, limit: int = 1000) -> list[tuple[int, ForecastRow]]:
    """The next forecasts with their ids. One process issues at a time, so ids rise in the order of commits."""
    return _rows(Forecast.objects.filter(pk__gt=after_id).order_by("pk")[:limit])


def _rows(found: QuerySet[Forecast]) -> list[tuple[int, ForecastRow]]:
    rows = []
    for pk, coin, direction, range_, *values in found.values_list(
        "pk", "coin__symbol", "direction_skill", "range_skill", *_STORED
    ):
        fields = dict(zip(_STORED, values, strict=True))
        rows.append((pk, as_row(coin=coin, skill=Skill(direction=direction, range=range_), record="live", **fields)))
    return rows


def as_row(**fields: Any) -> ForecastRow:
    """Adds what follows from `start` and `horizon`, and names the quantiles."""
    fields["day"] = fields["start"].date()
    fields["end"] = fields["start"] + timedelta(seconds=HORIZONS[fields["horizon"]].seconds)
    fields["quantiles"] = dict(zip(QUANTILE_KEYS, fields["quantiles"], strict=True))
    return {name: fields[name] for name in ForecastRow.__annotations__}  # type: ignore[return-value]
