import hmac

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from apps.accounts import keys
from apps.accounts.models import Scope
from apps.api import problems
from apps.operations.metrics import Metrics


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    try:
        return _refusal(keys.bearer_token(request.META.get("HTTP_AUTHORIZATION", ""))) or HttpResponse(
            generate_latest(Metrics()), content_type=CONTENT_TYPE_LATEST
        )
    except (OperationalError, InterfaceError):
        return problems.unavailable()


def _refusal(token: str) -> HttpResponse | None:
    if settings.METRICS_TOKEN and hmac.compare_digest(token.encode(), settings.METRICS_TOKEN.encode()):
        return None
    caller = keys.authenticate(token)
    if caller and caller.has(Scope.ADMIN):
        return None
    response = problems.problem(403 if caller else 401, "Send the metrics token or an admin key as a Bearer token.")
    response["WWW-Authenticate"] = "Bearer"
    return response
