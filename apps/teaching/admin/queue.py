from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse, JsonResponse

from apps.core.errors import Refusal
from apps.sentiment import editions
from apps.teaching import job, labels, queue
from apps.teaching.admin.pages import PageAdmin
from apps.teaching.models import LEVELS, Queue


class AnswerForm(forms.Form):
    document_id = forms.IntegerField(min_value=0, max_value=2**63 - 1)
    start = forms.IntegerField()
    end = forms.IntegerField()
    level = forms.TypedChoiceField(choices=LEVELS, coerce=int, required=False, empty_value=None)


@admin.register(Queue)
class QueueAdmin(PageAdmin):
    permission = "teaching.add_label"

    def page(self, request: HttpRequest) -> HttpResponse:
        if request.method == "POST":
            return self._save(request)
        phrases = request.GET.get("show") == "phrases"
        scorer = editions.default_scorer()
        return self.render(
            request,
            "Labelling queue",
            items=queue.uncertain(phrases=phrases),
            phrases=phrases,
            levels=LEVELS,
            scorer=scorer,
            outlook=job.outlook(),
        )

    def _save(self, request: HttpRequest) -> HttpResponse:
        form = AnswerForm(request.POST)
        if not form.is_valid():
            return JsonResponse({"error": f"Wrong {', '.join(form.errors)}."}, status=400)
        try:
            labels.label_document(author=request.user.get_username(), **form.cleaned_data)
        except Refusal as refusal:
            return JsonResponse({"error": str(refusal)}, status=refusal.status)
        return JsonResponse({})
