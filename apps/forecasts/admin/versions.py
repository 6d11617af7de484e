import io
import zipfile
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.html import format_html_join
from django.views.decorators.http import require_POST

from apps.core import clock
from apps.core.admin_kit import ReadOnlyAdmin
from apps.core.errors import Refusal
from apps.core.jobs import next_run
from apps.core.models import JobState
from apps.forecasts import versions
from apps.forecasts.models import ModelVersion, TrainingRequest
from cryptosent.schedule import SCHEDULE
from ml.forecast.horizons import DAILY
from ml.train.forecast.promotion import enough_days

_LISTED = ("name", "target", "horizon", "status", "cutoff", "device", "created_at", "reason")


def _next_training() -> str:
    if "train" not in SCHEDULE:
        return "The demo does not train on a schedule."
    if not ModelVersion.objects.exists():
        return f"The first training starts within minutes of there being {enough_days(DAILY)} days of prices."
    state = JobState.objects.filter(name="train").first()
    if state is None or state.finished_at is None:
        return "The daily training is due now."
    due = next_run(SCHEDULE["train"])
    failed = f"The last daily training failed: {state.error} " if state.error else ""
    return failed + (
        f"The next daily training starts at {due:%Y-%m-%d %H:%M} UTC."
        if due > clock.now()
        else "The daily training is due now."
    )


@admin.register(ModelVersion)
class ModelVersionAdmin(ReadOnlyAdmin):
    list_display = _LISTED
    list_filter = ["horizon", "target", "status"]
    fields = [*_LISTED, "trial", "replaced", "seconds", "features", "data_hash"]
    actions = ["roll_back", "serve", "download"]
    change_list_template = "admin/forecasts/versions.html"

    class Media:
        css = {"all": ["forecasts/admin.css"]}

    def get_urls(self) -> list[Any]:
        train = self.admin_site.admin_view(require_POST(self.train))
        return [path("train/", train, name="forecasts_modelversion_train"), *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        asked, may_train = TrainingRequest.objects.last(), self.has_switch_permission(request)
        return super().changelist_view(
            request, {"asked": asked, "may_train": may_train, "next_training": _next_training()}
        )

    def train(self, request: HttpRequest) -> HttpResponse:
        if not self.has_switch_permission(request):
            raise PermissionDenied
        versions.request_training()
        return redirect("admin:forecasts_modelversion_changelist")

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer("manifest", "graph", "trial_manifest", "trial_graph", "baselines")

    def has_switch_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("forecasts.change_modelversion")

    @admin.display(ordering="pk")
    def name(self, version: ModelVersion) -> str:
        return str(version)

    @admin.display(description="Trial on unseen days")
    def trial(self, version: ModelVersion) -> str:
        figures = ((name.replace("_", " "), f"{value:.5g}") for name, value in version.figures.items())
        return format_html_join("", "<div>{}: {}</div>", figures)

    def features(self, version: ModelVersion) -> str:
        return ", ".join(version.manifest.get("features", ()))

    @admin.action(description="Roll back to the model it replaced", permissions=["switch"])
    def roll_back(self, request: HttpRequest, chosen: QuerySet) -> None:
        if version := self._one(request, chosen):
            try:
                self._switched(request, versions.roll_back(version), f"Rolled back from {version}.")
            except Refusal as refusal:
                self.message_user(request, str(refusal), messages.ERROR)

    @admin.action(description="Put in service", permissions=["switch"])
    def serve(self, request: HttpRequest, chosen: QuerySet) -> None:
        if version := self._one(request, chosen):
            versions.promote(version)
            self._switched(request, version, "Put in service by hand.")

    @admin.action(description="Download as ONNX with its manifest", permissions=["view"])
    def download(self, request: HttpRequest, chosen: QuerySet) -> HttpResponse | None:
        if not (version := self._one(request, chosen)):
            return None
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, data in versions.export_files(version).items():
                archive.writestr(name, data)
        headers = {"Content-Disposition": f'attachment; filename="{version}.zip"'}
        return HttpResponse(content.getvalue(), "application/zip", headers=headers)

    def _one(self, request: HttpRequest, chosen: QuerySet) -> Any:
        if chosen.count() == 1:
            return chosen.get()
        self.message_user(request, "Select one model.", messages.ERROR)
        return None

    def _switched(self, request: HttpRequest, version: ModelVersion, why: str) -> None:
        self.log_change(request, version, why)
        self.message_user(request, f"{version} is in service from the next forecast on.", messages.SUCCESS)
