"""The workbench: one page, and the requests with which its script fetches and changes parts of it."""

from collections.abc import Callable
from typing import Any

import orjson
from django.contrib.admin import ModelAdmin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_http_methods

from apps.concepts import drafts
from apps.concepts.admin import panels
from apps.concepts.models import Concept
from apps.core.errors import Invalid, Refusal
from apps.markets.coins import MARKET, coin_ids


def address(concept: Concept) -> str:
    return reverse("admin:concepts_concept_workbench", args=[concept.pk])


def urls(admin: ModelAdmin) -> list[URLPattern]:
    def route(part: str, method: str, view: Callable[[HttpRequest, Concept], Any], name: str | None = None) -> Any:
        @require_http_methods([method])
        def guarded(request: HttpRequest, pk: int) -> HttpResponse:
            may_change = admin.has_change_permission(request)
            if not (may_change or (method == "GET" and admin.has_view_permission(request))):
                raise PermissionDenied
            request.may_change = may_change  # type: ignore[attr-defined]
            try:
                result = view(request, get_object_or_404(Concept, pk=pk))
            except Refusal as error:
                return JsonResponse({"error": str(error)}, status=error.status)
            return result if isinstance(result, HttpResponse) else JsonResponse(result)

        return path(f"<int:pk>/workbench/{part}", admin.admin_site.admin_view(guarded), name=name)

    def page(request: HttpRequest, concept: Concept) -> HttpResponse:
        context = {"title": concept.name, "opts": admin.opts, "concept": concept, "coins": list(coin_ids())}
        context |= (
            panels.draft(concept, _editor(request))
            | panels.status(concept, _editor(request))
            | panels.history(concept, MARKET)
        )
        return TemplateResponse(request, "concepts/workbench.html", admin.admin_site.each_context(request) | context)

    return [
        route("", "GET", page, "concepts_concept_workbench"),
        *(route(view.__name__, "GET", view) for view in (status, history, week, examples, complete)),
        *(route(view.__name__, "POST", view) for view in (file, restore, discard, publish, score)),
    ]


def _editor(request: HttpRequest) -> str:
    return request.user.get_username()


def _parts(request: HttpRequest, concept: Concept, context: dict[str, Any], *names: str) -> dict[str, Any]:
    """Pieces of the page, by the id of the element that each fills."""
    context = {"concept": concept, "request": request, **context}
    return {"parts": {name: render_to_string(f"concepts/parts/{name}.html", context) for name in names}}


def _edited(request: HttpRequest, concept: Concept, **more: Any) -> dict[str, Any]:
    context = panels.draft(concept, _editor(request)) | panels.status(concept, _editor(request))
    parts = _parts(request, concept, context, "offers", "status", "versions")
    for side in context["sides"]:
        parts["parts"][f"side-{side['name']}"] = _parts(request, concept, {"side": side}, "side")["parts"]["side"]
    return parts | more


def file(request: HttpRequest, concept: Concept) -> dict[str, Any]:
    """Takes `typed` words and their `side`, or `filings`, a JSON object of sides by term."""
    filings: Any
    if "typed" in request.POST:
        filings = dict.fromkeys(drafts.parse_terms(request.POST["typed"]), request.POST.get("side", "positive"))
    else:
        try:
            filings = orjson.loads(request.POST.get("filings", ""))
        except orjson.JSONDecodeError:
            filings = None
        if not isinstance(filings, dict) or not all(isinstance(side, str) for side in filings.values()):
            raise Invalid("Send `filings` as a JSON object of sides by term.")
    return _edited(request, concept, undo=drafts.file(concept, filings, _editor(request)))


def restore(request: HttpRequest, concept: Concept) -> dict[str, Any]:
    number = request.POST.get("number", "")
    version = get_object_or_404(concept.versions, number=int(number) if number.isdecimal() and len(number) < 9 else 0)
    return _edited(request, concept, undo=drafts.restore(concept, version, _editor(request)))


def discard(request: HttpRequest, concept: Concept) -> dict[str, Any]:
    return _edited(request, concept, undo=drafts.restore(concept, concept.versions.latest("number"), _editor(request)))


def publish(request: HttpRequest, concept: Concept) -> dict[str, Any]:
    note = " ".join(request.POST.get("note", "").split())[:200]
    if not drafts.publish(concept, author=_editor(request), note=note, editor=_editor(request)):
        raise Invalid("Your draft holds no change, so nothing was published. Reload to see the newest version.")
    return _edited(request, concept)


def status(request: HttpRequest, concept: Concept) -> dict[str, Any]:
    return _parts(request, concept, panels.status(concept, _editor(request)), "status", "versions")


def history(request: HttpRequest, concept: Concept) -> dict[str, Any]:
    return _parts(request, concept, panels.history(concept, request.GET.get("coin", MARKET)), "history")


def week(request: HttpRequest, concept: Concept) -> dict[str, Any]:
    context = panels.week(concept, request.GET.get("coin", MARKET), request.GET.get("start", ""))
    return _parts(request, concept, context, "week")


def examples(request: HttpRequest, concept: Concept) -> dict[str, Any]:
    return _parts(request, concept, panels.examples(request.GET.get("term", "")), "examples")


def complete(request: HttpRequest, concept: Concept) -> dict[str, Any]:
    return _parts(request, concept, {"terms": panels.completions(concept, request.GET.get("typed", ""))}, "completions")


def score(request: HttpRequest, concept: Concept) -> dict[str, Any]:
    return _parts(request, concept, panels.trial(concept, _editor(request), request.POST.get("text", "")), "trial")
