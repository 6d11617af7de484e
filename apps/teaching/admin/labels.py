from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator

from apps.core.admin_kit import require_confirmation
from apps.core.errors import Invalid
from apps.teaching.labels import key_of
from apps.teaching.models import Label


class PhraseForm(forms.ModelForm):
    def clean_phrase(self) -> str:
        try:
            self.instance.key = key_of(self.cleaned_data["phrase"])
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["phrase"]

    def clean(self) -> None:
        super().clean()
        if not (self.errors or self.instance.pk):
            held = Label.objects.filter(key=self.instance.key).exclude(level=None).first()
            if held and held.level != self.cleaned_data["level"]:
                said = f"{held.author or 'Someone'} has labelled these words {held.get_level_display()}."
                require_confirmation(self, held.key, f"{said} Saving replaces that label.")


@admin.register(Label)
class LabelAdmin(admin.ModelAdmin):
    form = PhraseForm
    list_display = ["shortened", "level", "used_for", "author"]
    list_filter = ["level"]
    search_fields = ["phrase", "document__title", "document__text"]
    ordering = ["-labelled_at"]
    radio_fields = {"level": admin.HORIZONTAL}
    empty_value_display = "skipped"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return Label.objects.readable()

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list:
        return ["text", "level", "author", "labelled_at"] if obj else ["phrase", "level"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["text", "author", "labelled_at"] if obj else []

    def save_model(self, request: HttpRequest, obj: Label, form: Any, change: bool) -> None:
        obj.author = request.user.get_username()
        if not change:
            obj.pk = Label.objects.filter(key=obj.key).values_list("pk", flat=True).first()
        obj.save()

    @admin.display(description="text")
    def shortened(self, label: Label) -> str:
        return Truncator(label.text).chars(120)

    def used_for(self, label: Label) -> str:
        return "nothing" if label.level is None else "testing" if label.held_out else "training"
