"""Links that keep what the user has chosen."""

from typing import Any
from urllib.parse import urlencode

from django import template
from django.urls import reverse

from apps.dashboard.selection import asked_for

register = template.Library()


@register.simple_tag(takes_context=True)
def page_url(context: Any, name: str, *arguments: Any, **query: Any) -> str:
    """The address of a dashboard page, for the period that was chosen on this one."""
    # On an error page the period may be what was wrong.
    period = "" if "refusal" in context else asked_for(context.request)
    query = {key: value for key, value in {"period": period, **query}.items() if value}
    return reverse(f"dashboard:{name}", args=arguments) + f"?{urlencode(query)}" * bool(query)


@register.inclusion_tag("dashboard/parts/sort_link.html", takes_context=True)
def sort_link(context: Any, column: str, label: str) -> dict[str, Any]:
    """A column's heading. The first click puts the highest first, or names in order, and the next reverses it."""
    first, second = (column, f"-{column}") if column == "coin" else (f"-{column}", column)
    query = context.request.GET.copy()
    query["sort"] = second if context["sort"] == first else first
    query.pop("page", None)
    arrow = {column: "▴", f"-{column}": "▾"}.get(context["sort"], "")
    return {"label": label, "query": query.urlencode(), "arrow": arrow, "table": context["label"]}
