from collections import Counter
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from apps.core import clock
from apps.core.errors import Invalid, NotFound
from apps.dashboard import charts, concept_shares, health, highlighting, outlook, summaries, watchlist
from apps.dashboard.access import page
from apps.dashboard.forms import MAX_TRIED, SearchForm, TextForm
from apps.dashboard.moment import day_of, moment, newest_document
from apps.insights import drivers, trending
from apps.insights.periods import Period
from apps.markets import candles
from apps.markets.coins import MARKET, MARKET_ID, coin_ids, list_coins
from apps.sentiment.reading import listing
from apps.sentiment.reading.texts import score_texts

_PAGE_SIZE = 25
_EXAMPLES = (
    "Solana soars while Bitcoin slumps",
    "got rekt on $DOGE, total rug pull 😭",
    "I don't think Ethereum is a scam",
)


def _names() -> dict[str, str]:
    return {coin["symbol"]: coin["name"] for coin in list_coins()} | {MARKET: "The whole market"}


def _coin(symbol: str) -> tuple[str, int]:
    try:
        return coin_ids([symbol], market=True).popitem()
    except Invalid as error:
        raise NotFound(str(error)) from None


@page
def overview(request: HttpRequest) -> HttpResponse:
    when, names = moment(request.GET.get("day", "")), _names()
    busiest, ids = summaries.busiest_first(when.period), coin_ids()
    watched = [symbol for symbol in watchlist.watched(request, busiest) if symbol in ids]
    shown = {symbol: ids[symbol] for symbol in [*watched, *busiest]}
    market, *coins = summaries.of_coins({MARKET: MARKET_ID} | shown, when.period)
    forecasts = outlook.forecasts(list(shown), when)
    rows = [{**coin._asdict(), "name": names[coin.symbol], "forecast": forecasts.get(coin.symbol)} for coin in coins]
    context = {
        "moment": when,
        "any_documents": newest_document(MARKET_ID) is not None,
        "market": market,
        "fear_and_greed": summaries.fear_and_greed(when.period),
        "sources": Counter(source["health"].label for source in health.source_states()).items(),
        "watched": [row for row in rows if row["symbol"] in watched],
        "others": [row for row in rows if row["symbol"] not in watched],
        "quiet": [symbol for symbol in ids if symbol not in shown],
    }
    return render(request, "dashboard/overview.html", context)


@page
@require_POST
def watch(request: HttpRequest) -> HttpResponse:
    """Add the coin to the watchlist, or take it off."""
    symbol = coin_ids([request.POST.get("symbol", "")]).popitem()[0]
    before = watchlist.watched(request, summaries.busiest_first(moment(request.POST.get("day", "")).period))
    back = request.POST.get("next", "")
    safe = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
    response = redirect(f"{back}#watch-{symbol}" if safe else "/")
    watchlist.keep(request, response, [one for one in before if one != symbol] + [symbol] * (symbol not in before))
    return response


@page
def coin(request: HttpRequest, symbol: str) -> HttpResponse:
    symbol, coin_id = _coin(symbol)
    when, shown_range = moment(request.GET.get("day", "")), request.GET.get("range", charts.DEFAULT_RANGE)
    starts = charts.buckets(coin_id, shown_range, when.period)
    chart = charts.chart(coin_id, starts)
    newest = newest_document(coin_id) or max(candles.span(coin_id)[-1:], default=None)
    context: dict[str, Any] = {
        "moment": when,
        "symbol": symbol,
        "name": _names()[symbol],
        "is_market": coin_id == MARKET_ID,
        "is_watched": symbol in watchlist.watched(request, summaries.busiest_first(when.period)),
        "summary": summaries.of_coins({symbol: coin_id}, when.period)[0],
        "ranges": charts.RANGES,
        "range": shown_range,
        "chart": chart._asdict() | {"bands": []},
        "themes": concept_shares.themes(coin_id, starts),
        "has_prices": any(chart.close),
        "newest_day": newest and day_of(newest),
    }
    if coin_id != MARKET_ID:
        context |= {
            "forecast": outlook.forecasts([symbol], when).get(symbol),
            "track_record": outlook.track_record(symbol),
            "chart": chart._asdict() | {"bands": outlook.bands(symbol, starts, when)},
        }
    return render(request, "dashboard/coin.html", context)


@page
def coin_drivers(request: HttpRequest, symbol: str) -> HttpResponse:
    """The part of a coin's page about one bucket."""
    symbol, coin_id = _coin(symbol)
    start, end = (clock.parse_time(request.GET.get(name, ""), field=name) for name in ("from", "to"))
    found = drivers.drivers(coin=symbol, start=start, end=end, limit=6)
    cards = highlighting.cards(found["documents"])
    context = {
        "drivers": found,
        "search_coin": symbol if coin_id != MARKET_ID else "",
        "hours": Period.covering(start, end).length // clock.HOUR,
        "largest": max((abs(term["contribution"]) for term in found["terms"]), default=0),
        "listed": (found["mean"] or 0) - found["remainder"]["documents"],
        "sides": [
            {
                "title": title,
                "tone": tone,
                "terms": [term for term in found["terms"] if term["contribution"] * sign > 0],
                "cards": [card for card in cards if card["contribution"] * sign > 0],
            }
            for title, tone, sign in (("Raised it", "up", 1), ("Lowered it", "down", -1))
        ],
    }
    return render(request, "dashboard/parts/drivers.html", context)


@page
def trends(request: HttpRequest, *, brief: bool = False) -> HttpResponse:
    when = moment(request.GET.get("day", ""))
    start, end = map(clock.from_epoch, when.period)
    found = trending.trending(start=start, end=end, limit=8 if brief else 30)
    template = "dashboard/parts/trends.html" if brief else "dashboard/trending.html"
    return render(request, template, {"moment": when, "trending": found})


@page
def search(request: HttpRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    context: dict[str, Any] = {"form": form, "filtered": any(request.GET.values())}
    if form.is_valid():
        asked = {name: value or None for name, value in form.cleaned_data.items()}
        coin, kind, q = asked.pop("coin"), asked.pop("kind"), asked.pop("q") or ""
        found = listing.find_documents(coins=coin and [coin], kinds=kind and [kind], q=q, limit=_PAGE_SIZE, **asked)
        context |= {"cards": highlighting.cards(found.rows), "cursor": found.cursor}
    return render(request, "dashboard/search.html", context, status=400 if form.errors else 200)


@page
def try_text(request: HttpRequest) -> HttpResponse:
    form = TextForm(request.POST or None)
    context: dict[str, Any] = {"form": form, "examples": _EXAMPLES, "longest": MAX_TRIED}
    if form.is_valid():
        text = form.cleaned_data["text"]
        (result,) = score_texts([text], explain=True)
        context |= {
            "result": result,
            "pieces": list(highlighting.pieces(text, result["terms"])),
            "vader": score_texts([text], scorer="vader")[0],
        }
    return render(request, "dashboard/try.html", context, status=400 if form.errors else 200)


@page
def sources(request: HttpRequest) -> HttpResponse:
    return render(request, "dashboard/sources.html", {"sources": health.source_states()})
