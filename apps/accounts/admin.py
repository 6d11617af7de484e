from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.html import format_html_join

from apps.accounts import keys, managing, usage
from apps.accounts.models import ApiKey
from apps.core import clock


class NewKeyForm(forms.ModelForm):
    """Each blank form has a prefix of its own, so sending it twice cannot make two keys."""

    new_prefix = forms.RegexField(
        "^cs_[0-9a-f]{12}$", widget=forms.HiddenInput, initial=keys.new_prefix, required=False
    )

    def clean(self) -> None:
        self.instance.prefix = self.cleaned_data.get("new_prefix", "")
        if ApiKey.objects.filter(prefix=self.instance.prefix).exists():
            raise forms.ValidationError(
                f"This form has already made the key {self.instance.prefix}, which cannot be shown again."
                " If you did not copy it, revoke it and add another."
            )


@admin.register(ApiKey)
class ApiKeyAdmin(admin.ModelAdmin):
    list_display = ["name", "prefix", "scope", "active", "requests", "last_used_at", "expires_at"]
    list_filter = ["scope"]
    search_fields = ["name", "prefix"]
    actions = ["revoke"]
    add_form_template = "accounts/add_key.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        recent = Q(usage__day__gt=clock.now().date() - timedelta(days=30))
        return super().get_queryset(request).annotate(requests=Sum("usage__requests", filter=recent, default=0))

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any) -> Any:
        return super().get_form(request, obj, change, **options, **({} if obj else {"form": NewKeyForm}))

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["prefix", "created_at", "last_used_at", "revoked_at", "revoked_by", "daily_use"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Keys own sources and alerts, so they are revoked instead."""
        return False

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=form.changed_data)
        else:
            obj.shown_once = keys.issue(obj)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        # A page rather than a message, which would store the key in a cookie.
        context = {**self.admin_site.each_context(request), "title": f"New key: {obj.name}", "key": obj.shown_once}
        return TemplateResponse(request, "accounts/new_key.html", context)

    @admin.display(boolean=True)
    def active(self, key: ApiKey) -> bool:
        return key.is_live

    @admin.display(description="Requests in 30 days", ordering="requests")
    def requests(self, key: Any) -> int:
        return key.requests

    def daily_use(self, key: ApiKey) -> str:
        line = "<div>{day}: {requests} requests, {refused} over the limit</div>"
        return format_html_join("", line, usage.recent(key.pk, days=30)) or "None in 30 days"

    @admin.action(description="Revoke selected keys", permissions=["change"])
    def revoke(self, request: HttpRequest, queryset: QuerySet) -> None:
        revoked = [key for key in queryset if managing.revoke(key.pk, by=request.user.get_username())]
        for key in revoked:
            self.log_change(request, key, "Revoked.")
        self.message_user(request, f"Revoked {len(revoked)}.")
