"""The preview panel, with its chart."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.core import clock
from apps.lexicon.versions import State
from apps.lexicon_editor.admin.section import number
from apps.lexicon_editor.overlay import LexiconPointRow
from apps.lexicon_editor.preview import preview
from apps.markets.coins import MARKET

PERIODS = {None: "All affected days", 365: "Last 365 affected days", 90: "Last 90", 30: "Last 30"}

# In the chart's own units: the lines lie above, and bars of their difference below.
_LEFT, _WIDTH, _TOP, _HEIGHT, _BARS_MIDDLE, _BARS_REACH = 52, 660, 10, 150, 208, 28


def effect_panel(request: HttpRequest, before: State, after: State) -> HttpResponse:
    coin, days = request.POST.get("series_coin") or None, number(request.POST.get("series_days"))
    days = days if days in PERIODS else None
    effect = preview(before, after, coin=coin, days=days)
    context = {
        "effect": effect,
        "chart": _chart(effect["series"]),
        "series_coins": dict.fromkeys([*(row["coin"] for row in effect["coins"]), MARKET, effect["coin"]]),
        "chosen_coin": coin,
        "periods": PERIODS,
        "days": days,
    }
    return render(request, "lexicon/panels/effect.html", context)


def _chart(series: list[LexiconPointRow]) -> dict[str, Any] | None:
    points = [
        (place, point, before, after)
        for place, point in enumerate(series)
        if (before := point["before"]) is not None and (after := point["after"]) is not None
    ]
    if not points:
        return None
    values = [value for _, _, *pair in points for value in pair]
    low, high = max(min(values) - 0.01, -1), min(max(values) + 0.01, 1)
    largest = max(abs(after - before) for _, _, before, after in points)
    step = _WIDTH / len(series)

    def height(value: float) -> float:
        return round(_TOP + (high - value) / (high - low) * _HEIGHT, 1)

    def line(side: int) -> str:
        # A point with no documents breaks the line. "h0" leaves a dot, so a point between two breaks shows.
        filled = {point[0] for point in points}
        return " ".join(
            f"{'L' if place - 1 in filled else 'M'}{_LEFT + (place + 0.5) * step:.1f},{height(pair[side])}h0"
            for place, _, *pair in points
        )

    columns = [
        {
            **point,
            "x": round(_LEFT + place * step, 1),
            "change": after - before,
            "top": round(_BARS_MIDDLE - max(reach, 0), 1),
            "height": round(abs(reach), 1),
        }
        for place, point, before, after in points
        for reach in [(after - before) / (largest or 1) * _BARS_REACH]
    ]
    return {
        "before": line(0),
        "after": line(1),
        "ticks": [(height(value), value) for value in (high, (low + high) / 2, low)],
        "columns": columns,
        "step": round(step, 1),
        "largest": largest,
        "days": int((series[0]["end"] - series[0]["start"]).total_seconds()) // clock.DAY,
        "first": series[0]["start"],
        "middle": series[len(series) // 2]["start"],
        "last": clock.from_epoch(clock.epoch(series[-1]["end"]) - 1),
    }
