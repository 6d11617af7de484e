from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from apps.core.admin_kit import ReadOnlyAdmin
from apps.tables.rows import FileError
from apps.uploads import stored_files
from apps.uploads.forms import FileForm, OptionsForm
from apps.uploads.models import State, Upload
from apps.uploads.preview import preview


@admin.register(Upload)
class UploadAdmin(ReadOnlyAdmin):
    list_display = ["file_name", "state", "result", "sent_by", "sent_at"]
    list_select_related = ["sent_by"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return admin.ModelAdmin.has_add_permission(self, request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_view_permission(request, obj) or self.has_add_permission(request)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = FileForm(request.POST, request.FILES) if request.method == "POST" else FileForm()
        if form.is_valid():
            upload = Upload(sent_by_id=request.user.pk)
            form.apply(upload)
            try:
                stored_files.receive(upload, form.cleaned_data["file"])
            except FileError as error:
                form.add_error("file", str(error))
            except OSError as error:
                form.add_error("file", f"The file could not be kept: {error.strerror}.")
            else:
                return redirect("admin:uploads_upload_change", upload.pk)
        return self._page(request, "send", title="Import a file", form=form)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (upload := self.get_object(request, object_id)) is None:
            raise Http404
        if upload.state != State.PREVIEW or not self.has_add_permission(request):
            return self._page(request, "result", title=upload.file_name, upload=upload)
        form = OptionsForm(request.POST) if request.method == "POST" else OptionsForm.showing(upload)
        if "discard" in request.POST:
            stored_files.discard(upload)
            messages.info(request, f"{upload.file_name} was removed.")
            return redirect("admin:uploads_upload_changelist")
        if form.is_valid():
            from apps.uploads import job

            form.apply(upload)
            upload.result = ""
            upload.save(update_fields=["content", "coin", "options", "result", "changed_at"])
            if "import" in request.POST and not preview(upload).error:
                job.queue(upload)
                self.log_addition(request, upload, "Imported.")
            return redirect("admin:uploads_upload_change", upload.pk)
        title = f"Preview of {upload.file_name}"
        return self._page(request, "preview", title=title, upload=upload, form=form, preview=preview(upload))

    def _page(self, request: HttpRequest, name: str, **context: Any) -> HttpResponse:
        context |= self.admin_site.each_context(request) | {"opts": self.opts}
        return TemplateResponse(request, f"admin/uploads/{name}.html", context)
