"""The front page, and what else is about all coins."""

from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.core import clock, sql
from apps.dashboard import health, screener, summaries, watchlist
from apps.dashboard.access import own_address, page
from apps.dashboard.forms import ScreenerForm, cleaned
from apps.dashboard.selection import newest_document, selected
from apps.dashboard.views.stories import top_stories
from apps.forecasts import selectors as forecasts
from apps.insights import trending
from apps.markets import data_version
from apps.markets.coins import MARKET, MARKET_ID, coin_ids
from apps.stories.rows import State


@page
def overview(request: HttpRequest) -> HttpResponse:
    # Read first, so that what changes while the page is made is fetched again.
    version, selection, form = _version(), selected(request), ScreenerForm(request.GET)
    filters = cleaned(form)
    context = {
        "selection": selection,
        "version": version,
        "form": form,
        "sort": filters["sort"],
        "newest_document": newest_document(MARKET_ID),
        "market": summaries.summary(MARKET_ID, selection.period),
        "market_trend": summaries.daily_means([MARKET_ID], selection.period)[0],
        "fear_and_greed": summaries.fear_and_greed(selection.period),
        "sources": Counter(source["health"].label for source in health.source_states()).items(),
        "tables": screener.tables(selection, watchlist.watched(request), **filters),
        "stories": top_stories(MARKET, selection, limit=6),
    }
    return render(request, "dashboard/overview.html", context)


@page
def version(request: HttpRequest) -> HttpResponse:
    """A live page asks for this every few seconds, and fetches itself again when it changes."""
    return HttpResponse(_version(), "text/plain")


def _version() -> str:
    # The minute stands for what has no counter: the window's move, erasures and the sources' health.
    minute = clock.epoch(clock.now()) // 60
    prices = [number for (number,) in sql.rows(data_version.QUERY)]
    return ".".join(map(str, [*State.at(), forecasts.newest_id(), *prices, minute]))


@page
def watch(request: HttpRequest) -> HttpResponse:
    """Add a coin to the watchlist, or remove one. A double click or an old tab does not undo that."""
    if request.method != "POST":
        return redirect("/")
    added = request.POST.get("add", "")
    symbol = coin_ids([added or request.POST.get("remove", "")], field="symbol").popitem()[0]
    response = redirect(f"{own_address(request.POST.get('next', '')) or '/'}#watch-{symbol}")
    others = [one for one in watchlist.watched(request) if one != symbol]
    watchlist.save(request, response, [*others, symbol] if added else others)
    return response


@page
def trends(request: HttpRequest, *, brief: bool = False) -> HttpResponse:
    selection = selected(request)
    start, end = map(clock.from_epoch, selection.period)
    found = trending.trending(start=start, end=end, limit=8 if brief else 30)
    template = "dashboard/parts/trends.html" if brief else "dashboard/trending.html"
    context = {"selection": selection, "trending": found, "newest_document": newest_document(MARKET_ID)}
    return render(request, template, context)


@page
def sources(request: HttpRequest) -> HttpResponse:
    return render(request, "dashboard/sources.html", {"sources": health.source_states()})
