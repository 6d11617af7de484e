"""Pieces shared by admin pages."""

from functools import cached_property
from typing import Any

from django.contrib import admin
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.text import capfirst

MAX_COUNTED = 10_000


class CappedPaginator(Paginator):
    """Stops counting early, since an exact count reads the whole table."""

    @cached_property
    def count(self) -> int:
        return self.object_list.order_by()[:MAX_COUNTED].count()  # type: ignore[attr-defined]


class ReadOnlyAdmin(admin.ModelAdmin):
    """Rows that only the service writes, in tables of any size."""

    paginator = CappedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(
            request, {"title": capfirst(self.opts.verbose_name_plural), **(extra_context or {})}
        )

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def require_confirmation(form: Any, what: object, warning: str) -> None:
    """Refuse a form until a box beside the warning is ticked. A tick holds for `what` alone, not for later values."""
    if form.data.get("confirmed") != str(what):
        box = format_html('<input type="checkbox" name="confirmed" value="{}">', what)
        raise ValidationError(format_html('{} <label style="float:none">{} Yes, do that</label>', warning, box))
