"""The list of concepts, and the forms that add one and change its settings."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.html import format_html

from apps.concepts import drafts, versions
from apps.concepts.admin import workbench
from apps.concepts.models import Concept
from apps.core.errors import Invalid

MAX_CONCEPTS = 50


class TermsField(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 2, "cols": 60})

    def clean(self, value: Any) -> list[str]:
        try:
            terms = drafts.parse_terms(super().clean(value))
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None
        if self.required and not terms:
            raise forms.ValidationError("Give at least one word.")
        return terms


class SettingsForm(forms.ModelForm):
    def clean_slug(self) -> str:
        return self.cleaned_data["slug"].lower()

    def clean_bipolar(self) -> bool:
        # With its negative words removed from a draft, it could not be published while it is still bipolar.
        left = set(drafts.draft(self.instance).negative) - set(
            self.instance.draft.exclude(side="negative").values_list("term", flat=True)
        )
        if not self.cleaned_data["bipolar"] and left:
            raise forms.ValidationError("Remove its negative words in the workbench first.")
        return self.cleaned_data["bipolar"]


class NewConceptForm(SettingsForm):
    words = TermsField(label="Starting words", help_text="Two or three will do, with commas between: hack, exploit")
    opposite = TermsField(
        label="Opposite words", required=False, help_text="Only for a bipolar concept, such as bans against adoption."
    )

    def clean(self) -> dict[str, Any]:
        words, opposite = (self.cleaned_data.get(name, []) for name in ("words", "opposite"))
        if both := sorted({*words} & {*opposite}):
            self.add_error("opposite", f"“{both[0]}” cannot be on both sides.")
        if len(words) + len(opposite) > drafts.MAX_WORDS:
            self.add_error(None, f"A concept may have {drafts.MAX_WORDS:,} words.")
        if Concept.objects.count() >= MAX_CONCEPTS:
            self.add_error(None, f"There may be {MAX_CONCEPTS} concepts. Delete one first.")
        self.instance.bipolar = bool(opposite)
        super().clean()
        return self.cleaned_data


@admin.register(Concept)
class ConceptAdmin(admin.ModelAdmin):
    list_display = ["concept", "description", "bipolar", "words", "version", "feeds_forecasts", "links"]
    list_display_links = None
    search_fields = ["name", "slug"]
    actions = None
    form = SettingsForm

    @admin.display(ordering="name")
    def concept(self, concept: Concept) -> str:
        return format_html('<a href="{}"><b>{}</b></a>', workbench.address(concept), concept.name)

    def words(self, concept: Concept) -> int:
        return sum(map(len, drafts.draft(concept)))

    def version(self, concept: Concept) -> str:
        last = versions.newest(concept)
        return f"{last.number}{' (being built)' * (last.read_to is None)}" if last else ""

    @admin.display(description="")
    def links(self, concept: Concept) -> str:
        return format_html('<a href="{}">Settings</a>', reverse("admin:concepts_concept_change", args=[concept.pk]))

    def get_fields(self, request: HttpRequest, obj: Concept | None = None) -> Any:
        rest = ["bipolar", "feeds_forecasts", "follows_embeddings"] if obj else ["words", "opposite"]
        return ["name", "slug", "description", *rest]

    def get_prepopulated_fields(self, request: HttpRequest, obj: Concept | None = None) -> Any:
        return {} if obj else {"slug": ["name"]}

    def get_form(self, request: HttpRequest, obj: Concept | None = None, change: bool = False, **options: Any) -> Any:
        return super().get_form(request, obj, change, form=SettingsForm if obj else NewConceptForm, **options)

    def save_model(self, request: HttpRequest, obj: Concept, form: forms.ModelForm, change: bool) -> None:
        obj.save()
        if not change:
            words, opposite = form.cleaned_data["words"], form.cleaned_data["opposite"]
            drafts.file(obj, dict.fromkeys(words, "positive") | dict.fromkeys(opposite, "negative"))
            drafts.publish(obj, author=request.user.get_username(), note="Starting words")

    def response_add(self, request: HttpRequest, obj: Concept, post_url_continue: str | None = None) -> HttpResponse:
        if "_addanother" in request.POST:
            return super().response_add(request, obj, post_url_continue)
        return redirect(workbench.address(obj))

    def response_post_save_change(self, request: HttpRequest, obj: Concept) -> Any:
        return redirect(workbench.address(obj))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would load and list every bucket."""
        return [f"{concept}, with its versions and series" for concept in objs], {"concepts": len(objs)}, set(), []

    def get_urls(self) -> list[URLPattern]:
        return [*workbench.urls(self), *super().get_urls()]
