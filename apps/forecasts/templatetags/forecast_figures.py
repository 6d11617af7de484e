from collections.abc import Mapping

from django import template

register = template.Library()


@register.filter
def figure(value: float | None, style: str) -> str:
    """Format with a Python specification such as `.1%`."""
    return "–" if value is None else format(value, style)


@register.filter
def estimate(found: Mapping[str, float | None], style: str) -> str:
    value, low, high = (figure(found[name], style) for name in ("value", "low", "high"))
    return f"{value} ({low} to {high})"


@register.filter
def verdict(skill: str) -> str:
    return {"proven": "proven skill", "none": "no proven skill", "too_early": "too early to judge"}[skill]
