from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from apps.core.admin_kit import ReadOnlyAdmin


class PageAdmin(ReadOnlyAdmin):
    """A single page, listed in admin like a model."""

    permission: str

    def get_urls(self) -> list[URLPattern]:
        name = f"teaching_{self.opts.model_name}_changelist"
        return [path("", self.admin_site.admin_view(self._guarded), name=name)]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(self.permission)

    def page(self, request: HttpRequest) -> HttpResponse:
        raise NotImplementedError

    def render(self, request: HttpRequest, title: str, **context: Any) -> HttpResponse:
        context |= admin.site.each_context(request) | {"title": title, "opts": self.opts}
        return TemplateResponse(request, f"teaching/{self.opts.model_name}.html", context)

    def _guarded(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return self.page(request)
