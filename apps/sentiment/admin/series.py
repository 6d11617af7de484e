from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from apps.core.admin_kit import ReadOnlyAdmin
from apps.documents.records import METRICS
from apps.sentiment.models import Batch, EngagementWeights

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
    list_display = ["id", "visible_at", "edition", "rescored", "to_rescore"]
    list_select_related = ["edition"]
