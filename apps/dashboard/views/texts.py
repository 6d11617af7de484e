"""Searching documents, and trying a text."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.core import clock
from apps.dashboard import highlighting, selection
from apps.dashboard.access import page
from apps.dashboard.forms import MAX_TRIED, SearchForm, TextForm
from apps.sentiment.reading.texts import score_texts
from apps.stories.documents import find_documents

_PAGE_SIZE, _MOST_COUNTED = 25, 1_000
_EXAMPLES = (
    "Solana soars while Bitcoin slumps",
    "got rekt on $DOGE, total rug pull 😭",
    "I don't think Ethereum is a scam",
)


@page
def search(request: HttpRequest) -> HttpResponse:
    """Each page adds its `cursor` to those of the pages before, which is the way back."""
    form, cursors = SearchForm(_period_bounds(request) | request.GET.dict()), request.GET.getlist("cursor")
    context: dict[str, Any] = {"form": form, "filtered": any(form[name].value() for name in form.fields)}
    if form.is_valid():
        asked = {name: value or None for name, value in form.cleaned_data.items()}
        coin, kind, event = asked.pop("coin"), asked.pop("kind"), asked.pop("event")
        asked |= {"coins": coin and [coin], "kinds": kind and [kind], "events": event and [event]}
        asked["q"] = asked["q"] or ""
        rows, cursor = find_documents(limit=_PAGE_SIZE, cursor=cursors[-1] if cursors else None, **asked)
        counted, has_more = find_documents(limit=_MOST_COUNTED, **asked) if cursor or cursors else (rows, None)
        context |= {
            "coin": coin,
            "cards": highlighting.cards(rows, coin),
            "count": len(counted),
            "has_more": has_more,
            "page_number": len(cursors) + 1,
            "newer": cursors[:-1],
            "older": cursor and [*cursors, cursor],
        }
    return render(request, "dashboard/search.html", context, status=400 if form.errors else 200)


def _period_bounds(request: HttpRequest) -> dict[str, Any]:
    """A period chosen on another page fills in the form's times."""
    if not (key := selection.asked_for(request)):
        return {}
    times = (f"{clock.from_epoch(time):%Y-%m-%dT%H:%M}" for time in selection.parse(key).period)
    return dict(zip(("start", "end"), times, strict=True))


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
