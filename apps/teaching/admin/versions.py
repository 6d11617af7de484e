from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from apps.core import jobs
from apps.core.admin_kit import ReadOnlyAdmin
from apps.core.errors import Refusal
from apps.sentiment import editions
from apps.sentiment.models import Batch
from apps.teaching import job, versions
from apps.teaching.lessons import TRAINERS, Lessons
from apps.teaching.models import ModelVersion

_SWITCH = "teaching.change_modelversion"


@admin.register(ModelVersion)
class ModelVersionAdmin(ReadOnlyAdmin):
    change_list_template = "teaching/versions.html"
    list_display = ["__str__", "created_at", "loss", "accuracy", "kept", "verdict"]
    exclude = ["labels_digest"]
    ordering = ["-pk"]

    def get_urls(self) -> list[URLPattern]:
        use = self.admin_site.admin_view(require_POST(self.use))
        return [path("use/", use, name="teaching_use_version"), *super().get_urls()]

    def get_list_display(self, request: HttpRequest) -> list:
        in_use = {versions.folder_in_use(scorer) for scorer in TRAINERS}

        def weights(version: ModelVersion) -> str:
            if not version.folder:
                return "discarded"
            if version.folder in in_use:
                return format_html("<strong>{}</strong>", "in use")
            if not request.user.has_perm(_SWITCH):
                return "kept"
            return format_html('<button class="button" form="use" name="version" value="{}">Use</button>', version.pk)

        return [self.list_display[0], weights, *self.list_display[1:]]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        scorer = editions.default_scorer()
        context = {
            "title": "Model versions",
            "scorer": scorer,
            "obstacle": Lessons.current().obstacle(scorer),
            "outlook": job.outlook(),
            "tuned": [name for name in TRAINERS if versions.folder_in_use(name)],
            "rescoring": Batch.objects.filter(visible_at=None, to_rescore__gt=0).last(),
        }
        return super().changelist_view(request, context)

    def use(self, request: HttpRequest) -> HttpResponse:
        if not request.user.has_perm(_SWITCH):
            raise PermissionDenied
        if "fine_tune" in request.POST:
            jobs.make_due("teach")
            return redirect("admin:teaching_modelversion_changelist")
        if request.POST.get("shipped") in TRAINERS:
            scorer, folder = request.POST["shipped"], ""
        else:
            number = request.POST.get("version", "")
            version = get_object_or_404(ModelVersion.objects.exclude(folder=""), pk=number if number.isdecimal() else 0)
            scorer, folder = version.scorer, version.folder
        try:
            versions.use(scorer=scorer, folder=folder)
        except Refusal as refusal:
            messages.error(request, str(refusal))
        else:
            history = " History will be scored again." if scorer == editions.default_scorer() else ""
            messages.success(request, f"Now using {version if folder else f'the shipped {scorer} model'}.{history}")
        return redirect("admin:teaching_modelversion_changelist")

    @admin.display(description="log loss")
    def loss(self, version: ModelVersion) -> str:
        return f"{version.loss_before:.2f} → {version.loss_after:.2f}"

    @admin.display(description="accuracy")
    def accuracy(self, version: ModelVersion) -> str:
        return f"{version.accuracy_before:.0%} → {version.accuracy_after:.0%}"

    @admin.display(description="retained")
    def kept(self, version: ModelVersion) -> str:
        return f"{version.retained:.1%}"
