from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from apps.core.admin_kit import ReadOnlyAdmin
from apps.documents.records import METRICS
from apps.sentiment.models import Batch, EngagementWeights, ScoredParcel, ScoringFailure
from apps.sentiment.writing import rewriting

_COUNT_HELP = "Up to the source's mean; up to 0.5, 1 and 1.5 standard deviations above it; and beyond."


class MultipliersWidget(forms.MultiWidget):
    def __init__(self) -> None:
        super().__init__([forms.NumberInput({"step": "any", "style": "width:5em;margin-right:.5em"}) for _ in range(5)])

    def decompress(self, value: list[float] | None) -> list[Any]:
        return value or [None] * 5


class MultipliersField(forms.MultiValueField):
    widget = MultipliersWidget

    def __init__(self, **options: Any) -> None:
        super().__init__([forms.FloatField(min_value=0.01, max_value=10) for _ in range(5)], **options)

    def compress(self, data_list: list[float]) -> list[float]:
        return data_list


class EngagementForm(forms.ModelForm):
    upvote_ratio = MultipliersField(help_text="By quintile of the source's earlier posts, lowest first.")
    likes = MultipliersField(label="Upvotes or likes", help_text=_COUNT_HELP)
    reposts = MultipliersField(label="Crossposts or reposts", help_text=_COUNT_HELP)
    comments = MultipliersField(help_text=_COUNT_HELP)
    comment_likes = MultipliersField(label="Comment upvotes", help_text=_COUNT_HELP)


@admin.register(EngagementWeights)
class EngagementAdmin(admin.ModelAdmin):
    form = EngagementForm
    fieldsets = [
        (None, {"fields": METRICS, "description": "A change revises <code>weighted</code> in the background."})
    ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:sentiment_engagementweights_change", EngagementWeights.objects.get().pk)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Batch)
class BatchAdmin(ReadOnlyAdmin):
    list_display = ["number", "kind", "state", "edition", "rescored", "to_rescore"]
    list_filter = ["kind"]
    list_select_related = ["edition"]
    fields = ["kind", "state", "edition", "rescored", "to_rescore"]
    actions = ["abandon"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer("days", "edition__coins")

    @admin.display(ordering="id")
    def number(self, batch: Batch) -> str:
        return str(batch.pk)

    def state(self, batch: Batch) -> str:
        if batch.visible_at:
            return f"visible since {batch.visible_at:%Y-%m-%d %H:%M:%S}"
        return "being abandoned" if batch.kind == Batch.Kind.RESCORING and batch.edition.abandoned else "being written"

    def has_abandon_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("sentiment.delete_batch")

    @admin.action(description="Abandon the rescoring", permissions=["abandon"])
    def abandon(self, request: HttpRequest, queryset: QuerySet) -> None:
        if queryset.filter(kind=Batch.Kind.RESCORING, visible_at=None).exists() and rewriting.abandon():
            self.message_user(request, "Abandoned. The series stay as they were.")
        else:
            self.message_user(request, "Only a rescoring that is still being written can be abandoned.", "warning")


@admin.register(ScoringFailure)
class ScoringFailureAdmin(ReadOnlyAdmin):
    list_display = ["text", "scorer", "error", "failed_at"]
    list_display_links = None
    ordering = ["-failed_at"]

    @admin.display(description="Document")
    def text(self, failure: ScoringFailure) -> str:
        url = reverse("admin:documents_document_change", args=[failure.pk])
        return format_html('<a href="{}">Document {}</a>', url, failure.pk)


@admin.register(ScoredParcel)
class FailedParcelAdmin(ReadOnlyAdmin):
    list_display = ["parcel_id", "parcel__source", "error", "failed_at"]
    list_display_links = None
    fields = ["error", "failed_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).exclude(failed_at=None).defer("mentions")
