"""The screener's rows as the front page shows them: the watchlist, and a page of the other coins."""

import math
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from django.core.paginator import Page, Paginator

from apps.dashboard import forecasts, summaries
from apps.dashboard.selection import Selection
from apps.markets.models import Coin
from apps.screener.selectors import screen

PAGE_SIZE = 25
DEFAULT_SORT = "-volume"


class Tables(NamedTuple):
    watched: list[dict[str, Any]]
    page: Page
    silent: int
    """How many coins were left out for having neither documents nor a price."""
    pending: list[str]
    """New coins that are not watched, for which the documents have not been searched yet."""


def tables(
    selection: Selection, watched: Sequence[str], *, sort: str, name: str, min_volume: int | None, page: int | None
) -> Tables:
    """In the same few queries for any number of coins. The filters leave the watchlist whole."""
    coins = {coin["symbol"]: coin for coin in Coin.objects.filter(active=True).values("pk", "symbol", "name", "rank")}
    rows, _ = screen(
        window=selection.window if selection.is_trailing else "24h",
        period=None if selection.is_trailing else selection.period,
        sort=sort,
        limit=len(coins) + 1,
    )
    found: list[dict[str, Any]] = [{**row, **coins[row["coin"]]} for row in rows if row["coin"] in coins]
    # In a quiet period most coins tie, and then the largest come first.
    found = [row for _, tied in groupby(found, itemgetter(sort.lstrip("-"))) for row in sorted(tied, key=_size)]
    pending = sorted(coins.keys() - {row["coin"] for row in found}, key=lambda symbol: _size(coins[symbol]))

    own = [row for row in found if row["coin"] in watched]
    if name:
        others, silent = [row for row in found if _is_named(row, name)], 0
    else:
        unwatched = [row for row in found if row["coin"] not in watched]
        # A new installation lists them all, so that there is something to star.
        others = [row for row in unwatched if row["volume"] or row["price"]] or unwatched
        silent = len(unwatched) - len(others)
    shown = Paginator([row for row in others if (row["volume"] or 0) >= (min_volume or 0)], PAGE_SIZE).get_page(page)
    _add_details([*own, *shown], selection, watched)
    own += [{**coins[symbol], "is_watched": True, "is_pending": True} for symbol in pending if symbol in watched]
    pending = [symbol for symbol in pending if symbol not in watched and _is_named(coins[symbol], name)]
    return Tables(own, shown, silent, pending)


def _size(coin: Any) -> float:
    return coin["rank"] or math.inf


def _is_named(coin: Any, name: str) -> bool:
    return name.casefold() in f"{coin['symbol']} {coin['name']}".casefold()


def _add_details(rows: list[dict[str, Any]], selection: Selection, watched: Sequence[str]) -> None:
    by_id = {row["pk"]: row for row in rows}
    for row, trend in zip(by_id.values(), summaries.daily_means(list(by_id), selection.period), strict=True):
        forecast = row["forecast"]
        row["trend"], row["is_watched"] = trend, row["coin"] in watched
        row["forecast"] = forecast and forecasts.in_words(forecast, row["price"], selection.period.end - 1)
