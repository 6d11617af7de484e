"""Logging in and out, changing one's password, and forms left over from an earlier session."""

from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.views import LoginView, LogoutView, PasswordChangeDoneView, PasswordChangeView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache

from apps.dashboard.access import own_address

login = LoginView.as_view(template_name="dashboard/login.html", next_page="/")
logout = LogoutView.as_view(next_page=settings.LOGIN_URL)
change_password = PasswordChangeView.as_view(
    template_name="dashboard/password.html", success_url=reverse_lazy("dashboard:password_changed")
)
password_changed = PasswordChangeDoneView.as_view(template_name="dashboard/password.html")


@never_cache
def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Logging in changes the CSRF token, so the forms of every tab that was already open end here. Admin's do too."""
    is_own = request.headers.get("Origin") in (f"{request.scheme}://{request.get_host()}", settings.PUBLIC_URL or False)
    if is_own and request.resolver_match and request.resolver_match.url_name == "logout":
        # The browser vouches that one of our pages sent it, and whoever pressed the button believes they are out.
        auth.logout(request)
        return redirect(settings.LOGIN_URL)
    back = urlsplit(request.headers.get("Referer", "") if is_own else "")._replace(scheme="", netloc="").geturl()
    return render(request, "dashboard/expired.html", {"back": own_address(back) or "/", "reason": reason}, status=403)
