"""Sources: their settings, their health, and trying one out."""

import json
from datetime import datetime
from typing import Any

from django.contrib import admin, messages
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.core.exceptions import PermissionDenied
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.html import format_html

from apps.collectors import credentials
from apps.collectors.dry_run import try_source
from apps.collectors.forms import RetentionForm, form_for, has_documents
from apps.collectors.headers import HIDDEN
from apps.collectors.health import health
from apps.collectors.interface import MARKET, Collector
from apps.collectors.ledger import items_today
from apps.collectors.polling import reschedule
from apps.collectors.registry import COLLECTORS, source_defaults
from apps.collectors.services import x
from apps.core import clock
from apps.documents.models import Document, Source

ICONS = {"ok": "✅", "failing": "❌", "warning": "⚠️", "overdue": "⚠️"}
HEALTH_FIELDS = ["state", "succeeded", "next_poll", "last_problem"]


@admin.register(Source)
class SourceAdmin(admin.ModelAdmin):
    form = RetentionForm
    list_display = ["name", "state", "reads", "succeeded", "newest"]
    list_filter = ["enabled", "kind", "collector"]
    search_fields = ["name"]
    actions = ["switch_on", "switch_off"]
    ordering = ["-enabled", "name"]
    change_form_template = "collectors/source_form.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Source]:
        newest = Document.objects.filter(source=OuterRef("pk")).order_by("-published_at").values("published_at")[:1]
        return super().get_queryset(request).annotate(newest=Subquery(newest))

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if _collector(request, None):
            return super().add_view(request, form_url, extra_context)
        if not self.has_add_permission(request):
            raise PermissionDenied
        context = {"title": "Add a source", "collectors": COLLECTORS, "opts": self.opts}
        return TemplateResponse(
            request, "collectors/source_choice.html", self.admin_site.each_context(request) | context
        )

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return source_defaults(request.GET["collector"])

    def get_form(self, request: HttpRequest, obj: Source | None = None, change: bool = False, **kwargs: Any) -> Any:
        if collector := _collector(request, obj):
            kwargs["form"] = form_for(collector)
        return super().get_form(request, obj, change, **kwargs)

    def get_fieldsets(self, request: HttpRequest, obj: Source | None = None) -> Any:
        collector = _collector(request, obj)
        text = ("Text", {"fields": ["context", "coin", "retention_days", "share_text"]})
        if collector is None:
            return [(None, {"fields": ["name", "kind", "owner", "credit"]}), text]
        settings = (
            list(form_for(collector).declared_fields)
            if not obj or self.has_change_permission(request)
            else ["shown_config"]
        )
        spending = ["spent_today"] if collector is x.COLLECTOR else []
        return [
            *([("Health", {"fields": HEALTH_FIELDS + spending})] if obj else []),
            (
                collector.title,
                {"fields": ["name", "enabled", *settings, "poll_every", "credit"], "description": _notes(collector)},
            ),
            *([text] if collector.kind != MARKET else []),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Source | None = None) -> list[str]:
        collector = _collector(request, obj)
        # What a service's terms demand is not for an admin to switch off.
        locked = ["credit"] if collector and collector.credit else []
        locked += ["share_text"] if obj and collector and not collector.share_text else []
        return ["kind", "owner", "spent_today", "shown_config", *HEALTH_FIELDS, *locked]

    def has_delete_permission(self, request: HttpRequest, obj: Source | None = None) -> bool:
        """Documents count for ever, so a source that has any can only be switched off."""
        return obj is not None and super().has_delete_permission(request, obj) and not has_documents(obj)

    def save_model(self, request: HttpRequest, obj: Source, form: Any, change: bool) -> None:
        if change:
            # Only what the form holds: a poll may have moved the cursor since the row was read.
            edited = [name for name in form.changed_data if hasattr(obj, name)]
            restarted = getattr(form, "config_changed", False)
            obj.save(update_fields=[*edited, *["config"] * restarted])
            if obj.collector:
                reschedule(obj, restart=restarted, switched_on="enabled" in edited)
        else:
            fixed = source_defaults(request.GET["collector"])
            obj.collector, obj.kind, obj.credit = fixed["collector"], fixed["kind"], fixed["credit"] or obj.credit
            obj.share_text &= fixed["share_text"]
            obj.save()
        request.saved_source = obj  # type: ignore[attr-defined]

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().changeform_view(request, *args, **kwargs)
        source = getattr(request, "saved_source", None)
        if source is None or not source.collector or "_test" not in request.POST:
            return response
        # Here, after the view's transaction: on SQLite that holds the only write lock.
        trial = try_source(source)
        if trial.works:
            messages.success(request, f"The test worked. {trial.message}")
        else:
            messages.error(request, f"The test failed. {trial.message}")
        if trial.warning:
            messages.warning(request, trial.warning)
        return redirect("admin:documents_source_change", source.pk)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context["testable"] = _collector(request, context["original"]) is not None
        return super().render_change_form(request, context, *args, **kwargs)

    @admin.action(description="Switch on the selected sources", permissions=["change"])
    def switch_on(self, request: HttpRequest, sources: QuerySet[Source]) -> None:
        count = sources.filter(enabled=False).update(enabled=True, next_poll_at=None, failures=0)
        self.message_user(request, f"Switched on: {count}.")

    @admin.action(description="Switch off the selected sources", permissions=["change"])
    def switch_off(self, request: HttpRequest, sources: QuerySet[Source]) -> None:
        count = sources.filter(enabled=True).exclude(collector="").update(enabled=False)
        self.message_user(request, f"Switched off: {count}.")

    @admin.display(description="Reads", ordering="collector")
    def reads(self, source: Source) -> str:
        return COLLECTORS[source.collector].title if source.collector in COLLECTORS else "Files or API"

    @admin.display(description="Health", ordering="failures")
    def state(self, source: Source) -> str:
        label, detail = health(source)
        return format_html('{} {}<div class="quiet">{}</div>', ICONS.get(label, ""), label, detail[:300])

    @admin.display(description="Last success", ordering="last_success_at")
    def succeeded(self, source: Source) -> str:
        return _ago(source.last_success_at)

    @admin.display(description="Newest document")
    def newest(self, source: Source) -> str:
        return _ago(source.newest)  # type: ignore[attr-defined]

    @admin.display(description="Next poll")
    def next_poll(self, source: Source) -> str:
        if not source.enabled:
            return "-"
        return naturaltime(max(source.next_poll_at or clock.now(), clock.now()))

    @admin.display(description="Last problem")
    def last_problem(self, source: Source) -> str:
        return f"{_ago(source.last_error_at)}: {source.last_error}" if source.last_error_at else "-"

    @admin.display(description="Settings")
    def shown_config(self, source: Source) -> str:
        hidden = {"headers": dict.fromkeys(source.config["headers"], HIDDEN)} if "headers" in source.config else {}
        return json.dumps(source.config | hidden, ensure_ascii=False)

    @admin.display(description="Spent today")
    def spent_today(self, source: Source) -> str:
        posts = items_today(x.SEARCH) + items_today(x.LOOKUP)
        return f"${posts * source.config.get('usd_per_post', x.USD_PER_POST):.2f}, by all X sources together"


def _collector(request: HttpRequest, source: Source | None) -> Collector | None:
    return COLLECTORS.get(source.collector if source else request.GET.get("collector", ""))


def _notes(collector: Collector) -> str:
    needs = ", ".join(f"{name} ({'set' if credentials.is_set(name) else 'not set'})" for name in collector.credentials)
    return format_html("{} {}", collector.terms, f"Needs in the environment: {needs}." if needs else "")


def _ago(moment: datetime | None) -> str:
    return naturaltime(moment) if moment else "-"
