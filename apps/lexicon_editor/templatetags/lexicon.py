from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from apps.lexicon_editor.corpus import LexiconExcerpt
from apps.lexicon_editor.occurrences import Occurrences

register = template.Library()


@register.filter
def signed(value: float, decimals: int | None = None) -> str:
    if not value:
        return "0"
    return (f"{value:+g}" if decimals is None else f"{value:+z.{decimals}f}").replace("-", "−")


@register.filter
def tone(value: float | None) -> str:
    return "neutral" if not value else "positive" if value > 0 else "negative"


@register.filter
def valence(value: float) -> str:
    return format_html('<span class="chip {}">{}</span>', tone(value), signed(value) if value else "neutralised")


@register.simple_tag
def in_force(override: float | None, base: float | None) -> str:
    """An override's valence or, where there is none, what holds without it."""
    if override is not None:
        return valence(override)
    return format_html('<span class="quiet">{}</span>', "no override" if base is None else f"shipped {signed(base)}")


@register.filter
def marked(excerpt: LexiconExcerpt) -> str:
    text, start, end = excerpt["text"], excerpt["start"], excerpt["end"]
    return format_html("{}<mark>{}</mark>{}", text[:start], text[start:end], text[end:])


@register.filter
def counted(usage: Occurrences) -> str:
    return f"{usage.qualifier} {usage.documents:,}".strip()


@register.simple_tag(takes_context=True)
def term_link(context: Any, term: str, coin: str | None = None, kind: str | None = None) -> str:
    """A term with its limits. For an editor it leads to the term's form."""
    limits = ", ".join(filter(None, (coin, kind)))
    after = format_html(' <span class="quiet">only {}</span>', limits) if limits else ""
    if not context.get("may_edit"):
        return format_html("<bdi>{}</bdi>{}", term, after)
    query = urlencode({name: value for name, value in (("term", term), ("coin", coin), ("kind", kind)) if value})
    return format_html('<a href="{}?{}"><bdi>{}</bdi></a>{}', reverse("admin:lexicon_term_add"), query, term, after)
