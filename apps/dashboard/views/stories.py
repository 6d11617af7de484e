"""The list of stories, and a story's page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.core import clock
from apps.core.errors import NotFound
from apps.dashboard import charts, highlighting, summaries
from apps.dashboard.access import page
from apps.dashboard.forms import StoriesForm
from apps.dashboard.selection import Selection, newest_document, selected
from apps.markets.coins import MARKET, MARKET_ID, coin_ids, ranked_ids
from apps.sentiment.reading import listing
from apps.stories import rows
from apps.stories.selectors import in_the_news

_MOST_LISTED, _MOST_REPORTS = 50, 40


def top_stories(symbol: str, selection: Selection, *, limit: int, event: str = "") -> list[rows.StoryRow]:
    return in_the_news(symbol, *selection.period, events=[event] if event else [], limit=limit)


@page
def stories(request: HttpRequest) -> HttpResponse:
    selection, form = selected(request), StoriesForm(request.GET)
    context = {"selection": selection, "form": form, "newest_document": newest_document(MARKET_ID)}
    if form.is_valid():
        coin, event = form.cleaned_data["coin"] or MARKET, form.cleaned_data["event"]
        context |= {"stories": top_stories(coin, selection, limit=_MOST_LISTED, event=event), "most": _MOST_LISTED}
    return render(request, "dashboard/stories.html", context, status=400 if form.errors else 200)


@page
def story(request: HttpRequest, pk: int) -> HttpResponse:
    if not (mentions := rows.mentions_by_story([pk], rows.State.at()) if pk < 2**62 else {}):
        raise NotFound("There is no such story.")
    (found,) = rows.rows_from(mentions)
    reports = [one for one in mentions[pk] if one.coin == MARKET_ID]
    symbol, coin_id = _priced_coin(found, request.GET.get("coin", ""))
    chart = charts.story_chart(coin_id, [one.published_at for one in reports])
    first = reports[0].published_at
    before, after = (summaries.price_at(coin_id, time) for time in (first, first + clock.DAY))
    context = {
        "story": found,
        "symbol": symbol,
        "toward": next((coin for coin in found["coins"] if coin["symbol"] == symbol), None),
        "chart": chart._asdict(),
        "has_prices": any(chart.close),
        "markers": [found],
        "price_before": before,
        "price_after": after,
        "price_change": after.close / before.close - 1 if before and after and after.time > first else None,
        "cards": highlighting.cards(
            listing.document_rows([one.document_id for one in reports[:_MOST_REPORTS]]), symbol
        ),
    }
    return render(request, "dashboard/story.html", context)


def _priced_coin(story: rows.StoryRow, asked: str) -> tuple[str, int]:
    """The coin asked for, or else the story's first, or else the largest, which stands for the market."""
    if asked:
        return coin_ids([asked], field="coin").popitem()
    active = ranked_ids()
    symbol = next((coin["symbol"] for coin in story["coins"] if coin["symbol"] in active), next(iter(active), MARKET))
    return symbol, active.get(symbol, MARKET_ID)
