"""Limits on failed logins, for admin and the dashboard together."""

import logging
import unicodedata
from ipaddress import ip_address, ip_network
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from apps.core import counters
from apps.core.hashing import keyed_number

logger = logging.getLogger(__name__)

WINDOW_SECONDS = 15 * 60
PER_ADDRESS, PER_USER_AT_ADDRESS, PER_USER = 30, 5, 100


class LoginThrottle(MiddlewareMixin):
    """An attempt is counted before its password is tried, so parallel ones cannot slip by, and given back if right."""

    def process_view(self, request: Any, view: Any, arguments: Any, options: Any) -> HttpResponse | None:
        # Django's login view takes PUT for POST.
        if request.method in ("GET", "HEAD") or request.resolver_match.url_name != "login":
            return None
        address = client_address(request)
        user = keyed_number(unicodedata.normalize("NFKC", request.POST.get("username", "")[:1000]).strip())
        # In this order, one address cannot use up the user's allowance and so lock them out everywhere.
        limits = {
            f"login:{address}": PER_ADDRESS,
            f"login:{address}:{user}": PER_USER_AT_ADDRESS,
            f"login::{user}": PER_USER,
        }
        for name, limit in limits.items():
            used, seconds = counters.count(name, window=WINDOW_SECONDS)
            if used > limit:
                if used == limit + 1:
                    logger.warning("Too many failed logins; refusing more", extra={"address": address})
                context = {"site_header": "cryptosent", "minutes": -(-seconds // 60)}
                response = render(request, "accounts/throttled.html", context, status=429)
                response["Retry-After"] = seconds
                return response
        request.login_counters = list(limits)
        return None

    def process_response(self, request: Any, response: HttpResponse) -> HttpResponse:
        # Only a right password is answered with a redirect.
        if response.status_code == 302:
            for name in getattr(request, "login_counters", ()):
                counters.count(name, window=WINDOW_SECONDS, amount=-1)
        return response


def client_address(request: HttpRequest) -> str:
    """Behind the TLS proxy, the address that the proxy added: a client can forge those before it. IPv6 by its /64."""
    text = request.META.get("REMOTE_ADDR", "")
    if settings.SECURE_PROXY_SSL_HEADER:
        text = request.headers.get("X-Forwarded-For", text).rpartition(",")[2]
    try:
        address = ip_address(text.strip())
    except ValueError:
        return "unknown"
    if address.version == 4:
        return str(address)
    return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))
