"""Numbers as the dashboard spells them. A missing one is a dash, never a zero."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import groupby
from math import floor, log10
from typing import Any

from django import template
from django.conf.locale import LANG_INFO

from apps.core import clock
from apps.dashboard import forms

register = template.Library()
MISSING = "–"

register.filter(forms.event_name)


@register.filter
def signed(value: float | None, decimals: int = 2) -> str:
    if value is None:
        return MISSING
    return f"{value:+.{decimals}f}".replace("-", "−") if round(value, decimals) else f"{0:.{decimals}f}"


@register.filter
def part(value: float) -> str:
    """A contribution, which in a busy period is tiny."""
    return signed(value, max(3, 1 - floor(log10(abs(value)))) if abs(value) >= 1e-6 else 3)


@register.filter
def percent(value: float | None) -> str:
    return MISSING if value is None else f"{value:.0%}"


@register.filter
def growth(value: float | None, decimals: int = 0) -> str:
    return MISSING if value is None else f"{signed(value * 100, decimals)}%"


@register.filter
def count(value: float | None) -> str:
    return MISSING if value is None else f"{value:,.0f}"


@register.filter
def dollars(value: float | None) -> str:
    if not value:
        return MISSING
    return f"${value:,.{0 if value >= 1000 else max(2, 3 - floor(log10(value)))}f}"


@register.filter
def tone(value: float | None, least: float = 0.005) -> str:
    """A CSS class."""
    return "flat" if value is None or abs(value) < least else "up" if value > 0 else "down"


@register.filter
def language_name(code: str) -> str:
    names: Mapping[str, Any] = LANG_INFO
    return "Chinese" if code == "zh" else names.get(code, {}).get("name", code)


@register.filter
def language_names(codes: Sequence[str]) -> str:
    return ", ".join(sorted(map(language_name, codes)))


@register.filter
def from_epoch(seconds: int) -> datetime:
    return clock.from_epoch(int(seconds))


@register.inclusion_tag("dashboard/parts/sparkline.html")
def sparkline(values: Sequence[float | None]) -> dict[str, Any]:
    """A line in a box of 100 by 30, broken where values are missing. Its scale always holds zero."""
    known = [value for value in values if value is not None]
    low, high = min([-0.1, *known]), max([0.1, *known])

    def height(value: float) -> float:
        return round(28 - 26 * (value - low) / (high - low), 1)

    points = [
        None if value is None else f"{100 * at / (len(values) - 1):.1f} {height(value)}"
        for at, value in enumerate(values)
    ]
    # "h0" draws a lone point as a dot.
    path = "".join(f"M{'L'.join(map(str, run))}h0" for present, run in groupby(points, bool) if present)
    return {"path": path, "zero": height(0), "known": known}


@register.inclusion_tag("dashboard/parts/bar.html")
def bar(value: float, largest: float, style: str = "") -> dict[str, Any]:
    return {"width": f"{100 * min(abs(value) / abs(largest), 1) if largest else 0:.1f}", "style": style}
