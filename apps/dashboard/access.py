"""Who may see the dashboard, and what every page of it has in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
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


def own_address(address: str) -> str:
    """The address if it is a path on this site, or else nothing."""
    return address if address.startswith("/") and url_has_allowed_host_and_scheme(address, None) else ""


def page(view: View) -> View:
    """For logged-in users. Browsers keep no copy, since it may show text that is later erased."""

    @gzip_page
    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, **path: Any) -> HttpResponse:
        if not request.user.is_authenticated:
            # A form's own address may take only POST, so the way back is to the page that the form was on.
            return redirect_to_login(own_address(request.POST.get("next", "")) or request.get_full_path())
        if is_only_editor(request.user):
            return render(request, "dashboard/editor.html", status=403)
        try:
            response = view(request, **path)
        except Refusal as refusal:
            response = render(request, "dashboard/refusal.html", {"refusal": refusal}, status=refusal.status)
        response["Content-Security-Policy"] = POLICY
        return response

    return guarded
