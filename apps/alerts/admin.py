"""Operators can see, pause and delete any rule. Secrets and the paths of URLs are not shown."""

from typing import Any

import orjson
from django.contrib import admin, messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from apps.alerts import rules
from apps.alerts.models import Delivery, Rule
from apps.core import clock
from apps.core.admin_kit import ReadOnlyAdmin


@admin.register(Rule)
class RuleAdmin(admin.ModelAdmin):
    list_display = ["__str__", "key", "kind", "receiver", "running", "log"]
    list_filter = ["kind", "enabled"]
    list_select_related = ["key"]
    search_fields = ["name", "key__name", "key__prefix"]
    fields = readonly_fields = ("name", "key", "kind", "watches", "receiver", "running", "created_at", "log")
    actions = ["pause", "resume"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        counts = {name: Count("deliveries", filter=Q(deliveries__status=name)) for name in Delivery.Status.values}
        return super().get_queryset(request).annotate(**counts).order_by("pk")

    def has_add_permission(self, request: HttpRequest) -> bool:
        """A rule is made through the API, by the key that will own it."""
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """For the list's actions only: a rule's own page has nothing to save."""
        return obj is None and super().has_change_permission(request)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """A rule's log goes with it, though no one may delete from the log itself."""
        return [f"{rule}, with its deliveries" for rule in objs], {"rules": len(objs)}, set(), []

    def watches(self, rule: Rule) -> str:
        shown = {name: ", ".join(value) if isinstance(value, list) else value for name, value in rule.options.items()}
        return "; ".join(f"{name.replace('_', ' ')}: {value or 'all'}" for name, value in shown.items())

    @admin.display(boolean=True)
    def running(self, rule: Rule) -> bool:
        return rule.enabled and rule.key.is_live

    @admin.display(description="Deliveries")
    def log(self, rule: Any) -> str:
        counts = [f"{getattr(rule, name)} {name}" for name in Delivery.Status.values if getattr(rule, name)]
        page = reverse("admin:alerts_delivery_changelist")
        return format_html('<a href="{}?rule__id__exact={}">{}</a>', page, rule.pk, ", ".join(counts) or "None")

    @admin.action(description="Pause selected rules", permissions=["change"])
    def pause(self, request: HttpRequest, queryset: QuerySet) -> None:
        self._switch(request, queryset, enabled=False)

    @admin.action(description="Resume selected rules", permissions=["change"])
    def resume(self, request: HttpRequest, queryset: QuerySet) -> None:
        self._switch(request, queryset, enabled=True)

    def _switch(self, request: HttpRequest, queryset: QuerySet, *, enabled: bool) -> None:
        stopped = [rule for rule in queryset if enabled and not rule.key.is_live]
        changed = [rules.change(rule.key_id, rule.pk, enabled=enabled) for rule in queryset if rule not in stopped]
        if stopped:
            self.message_user(
                request, f"{len(stopped)} cannot resume: their key is revoked or expired.", messages.ERROR
            )
        if changed:
            self.message_user(request, f"{'Resumed' if enabled else 'Paused'} {len(changed)}.")


@admin.register(Delivery)
class DeliveryAdmin(ReadOnlyAdmin):
    list_display = ["message_id", "rule", "type", "status", "created_at", "last_answer", "next_attempt_at"]
    list_filter = ["status"]
    list_select_related = ["rule"]
    search_fields = ["=message_id"]
    fields = ["message_id", "rule", "type", "status", "created_at", "next_attempt_at", "tries", "payload"]

    def last_answer(self, delivery: Delivery) -> str:
        return _answer(delivery.attempts[-1]) if delivery.attempts else "Not tried yet"

    def payload(self, delivery: Delivery) -> str:
        return format_html(
            "<pre>{}</pre>", orjson.dumps(orjson.loads(delivery.body), option=orjson.OPT_INDENT_2).decode()
        )

    @admin.display(description="Attempts")
    def tries(self, delivery: Delivery) -> str:
        lines = [(f"{clock.from_epoch(one['at']):%Y-%m-%d %H:%M:%S}", _answer(one)) for one in delivery.attempts]
        return format_html_join("", "<div>{}: {}</div>", lines) or "None yet"


def _answer(attempt: dict[str, Any]) -> str:
    return attempt["error"] or f"{attempt['status_code']} in {attempt['seconds']} s"
