"""Who may see the dashboard, and what every page of it has in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.gzip import gzip_page

from apps.core.errors import Refusal
from apps.lexicon.seed import EDITORS

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

View = Callable[..., HttpResponse]


def is_only_editor(user: Any) -> bool:
    """Whether everything that the user was granted is about the lexicon."""
    if user.is_superuser:
        return False
    groups = set(user.groups.values_list("name", flat=True))
    apps = {permission.partition(".")[0] for permission in user.get_user_permissions()}
    return bool(groups or apps) and groups <= {EDITORS} and apps <= {"lexicon"}


def page(view: View) -> View:
    """For logged-in users. Browsers keep no copy, since it may show text that is later erased."""

    @gzip_page
    @never_cache
    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, **path: Any) -> HttpResponse:
        if is_only_editor(request.user):
            return render(request, "dashboard/editor.html", status=403)
        try:
            response = view(request, **path)
        except Refusal as refusal:
            response = render(request, "dashboard/refusal.html", {"refusal": refusal}, status=refusal.status)
        response["Content-Security-Policy"] = POLICY
        return response

    return guarded
