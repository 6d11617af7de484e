"""A coin's page."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.core import clock
from apps.core.errors import Invalid, NotFound
from apps.dashboard import charts, forecasts, highlighting, summaries, watchlist
from apps.dashboard.access import page
from apps.dashboard.concept_shares import concept_shares
from apps.dashboard.selection import newest_document, selected
from apps.dashboard.views.stories import top_stories
from apps.insights import drivers
from apps.insights.periods import totals
from apps.markets import candles
from apps.markets.coins import MARKET_ID, coin_ids, coin_page
from apps.sentiment.storage import batches

_CLEAR_FALL = 0.05


def _coin(symbol: str) -> tuple[str, int]:
    try:
        return coin_ids([symbol], market=True).popitem()
    except Invalid as error:
        raise NotFound(str(error)) from None


@page
def coin(request: HttpRequest, symbol: str) -> HttpResponse:
    (symbol, coin_id), selection = _coin(symbol), selected(request)
    context: dict[str, Any] = {
        "selection": selection,
        "symbol": symbol,
        "name": coin_page(coins=[symbol])[0][0]["name"],
        "is_market": coin_id == MARKET_ID,
        "is_watched": symbol in watchlist.watched(request),
        "newest_document": newest_document(MARKET_ID),
        "summary": summaries.summary(coin_id, selection.period),
        "ranges": charts.RANGES,
        "range": request.GET.get("range") or charts.default_range(selection.period),
        "stories": top_stories(symbol, selection, limit=5),
        "concepts": concept_shares(coin_id, selection.period),
    }
    if coin_id != MARKET_ID:
        price = summaries.price_at(coin_id, clock.epoch(clock.now()))
        current = forecasts.current(symbol, price and price.close)
        context |= {
            "forecasts": current,
            "headline_forecast": min(
                current, key=lambda one: (one["is_expired"], one["horizon"] != "1d"), default=None
            ),
            "past_forecast": forecasts.issued_for(symbol, selection),
        }
    # Choosing a point fetches the rest of the page again, and leaves the chart as it is.
    if "X-Parts-Only" not in request.headers:
        starts = charts.buckets(coin_id, context["range"], selection.period)
        chart = charts.coin_chart(symbol, coin_id, starts)
        context |= {
            "chart": chart._asdict(),
            "markers": charts.marked_stories(symbol, starts),
            "has_prices": any(chart.close),
            "newest_data": newest_document(coin_id) or max(candles.span(coin_id)[-1:], default=None),
        }
    return render(request, "dashboard/coin.html", context)


@page
def coin_drivers(request: HttpRequest, symbol: str) -> HttpResponse:
    """The words and documents behind the period's mean. It is slow enough to be loaded apart."""
    (symbol, coin_id), selection = _coin(symbol), selected(request)
    start, end = map(clock.from_epoch, selection.period)
    found = drivers.drivers(coin=symbol, start=start, end=end, limit=6)
    cards = highlighting.cards(found["documents"], symbol)
    sides = [
        {
            "title": title,
            "tone": tone,
            "terms": [term for term in found["terms"] if term["contribution"] * sign > 0],
            "cards": [card for card in cards if card["contribution"] * sign > 0],
        }
        for title, tone, sign in (("Raised it", "up", 1), ("Lowered it", "down", -1))
    ]
    # A phone shows one side under the other, so the side that tells what happened comes first.
    before = totals(coin_id, selection.period.before(), batches.visible_batch()).mean or 0
    if (found["mean"] or 0) < max(0, before - _CLEAR_FALL):
        sides.reverse()
    context = {
        "selection": selection,
        "symbol": symbol,
        "drivers": found,
        "largest": max((abs(term["contribution"]) for term in found["terms"]), default=0),
        "listed": (found["mean"] or 0) - found["remainder"]["documents"],
        "sides": sides,
    }
    return render(request, "dashboard/parts/drivers.html", context)
