"""The coins a user watches. The list is kept in a cookie, one for each user of a browser."""

from collections.abc import Sequence

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from apps.core.clock import DAY
from apps.core.errors import Invalid

MOST_WATCHED = 200
"""A browser drops a cookie of over 4 kB without a word."""
_KEPT = 400 * DAY
"""The longest that browsers allow."""


def _cookie(request: HttpRequest) -> str:
    return f"{settings.COOKIE_PREFIX}watchlist{request.user.pk}"


def watched(request: HttpRequest) -> list[str]:
    return [symbol for symbol in request.COOKIES.get(_cookie(request), "").split(".") if symbol]


def save(request: HttpRequest, response: HttpResponse, symbols: Sequence[str]) -> None:
    if len(symbols) > MOST_WATCHED:
        raise Invalid(f"A watchlist holds up to {MOST_WATCHED} coins. Remove one first.")
    value = ".".join(symbols)
    response.set_cookie(_cookie(request), value, _KEPT, secure=request.is_secure(), httponly=True, samesite="Lax")
