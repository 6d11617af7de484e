from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from apps.core.errors import NotFound
from apps.teaching import labels, versions
from apps.teaching.admin.pages import PageAdmin
from apps.teaching.models import LEVELS, LONGEST_PHRASE, Tree
from apps.teaching.tree_layout import draw

EXAMPLE = "Bitcoin isn't dead, it is going to the moon"


class TreeForm(forms.Form):
    text = forms.CharField(required=False, max_length=LONGEST_PHRASE)
    document = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1)
    start = forms.IntegerField(required=False, min_value=0)
    end = forms.IntegerField(required=False, min_value=0)

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if given.get("document") is not None:
            try:
                given["text"] = labels.text_of(given["document"])[given.get("start") : given.get("end")]
            except NotFound as error:
                raise forms.ValidationError(str(error)) from None
        return given


@admin.register(Tree)
class TreeAdmin(PageAdmin):
    permission = "teaching.view_label"

    def page(self, request: HttpRequest) -> HttpResponse:
        form = TreeForm(request.GET or {"text": EXAMPLE})
        text = form.cleaned_data["text"] if form.is_valid() else ""
        tree = versions.load("rntn", versions.folder_in_use("rntn")).tree(text)
        return self.render(
            request,
            "Sentiment tree",
            form=form,
            longest=LONGEST_PHRASE,
            levels=LEVELS,
            tree=tree,
            drawing=tree and draw(tree, text),
            # A document's words must not become a typed phrase, which erasing the document would leave behind.
            can_label="document" not in request.GET and request.user.has_perm("teaching.add_label"),
        )
