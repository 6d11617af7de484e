from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.views import APIView

from apps.accounts.models import Scope
from apps.api import costs
from apps.api.rest.base import next_link, operation, results
from apps.api.rest.inputs import Input, TableQuery
from apps.documents.records import KINDS
from apps.lexicon import terms, versions
from apps.lexicon.changes import MAX_CHANGES, MAX_VALENCE, Change
from apps.lexicon.models import MAX_REASON_LENGTH, MAX_TERM_LENGTH
from apps.lexicon_editor import history
from apps.lexicon_editor.preview import LexiconPreview, preview_changes, preview_rollback


def _version_field(help_text: str, **options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(default=None, min_value=1, max_value=2**31 - 1, help_text=help_text, **options)


class TermQuery(TableQuery):
    q = serializers.CharField(default="", allow_blank=True, help_text="Only terms that contain this.")
    origin = serializers.ChoiceField(terms.ORIGINS, default=None)
    version = _version_field("By default, the newest.")
    limit = serializers.IntegerField(default=terms.PAGE_SIZE, min_value=1, max_value=terms.MAX_PAGE_SIZE)
    offset = serializers.IntegerField(default=0, min_value=0)


class Lexicon(APIView):
    @operation(
        query=TermQuery,
        cost=costs.LEXICON_TERMS,
        reply=results(terms.LexiconTermRow, version=int, count=int, next=str | None),
    )
    def get(self, request: Any, **query: Any) -> Any:
        """The terms in force: overrides first, then the shipped crypto terms, then VADER's."""
        page, following = terms.page_of_terms(**query), query["offset"] + query["limit"]
        more = following < page["count"]
        return {**page, "next": next_link(request, offset=following, version=page["version"]) if more else None}


class ValenceField(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool):
            self.fail("invalid")
        return super().to_internal_value(data)


class LexiconChange(Input):
    term = serializers.CharField(max_length=MAX_TERM_LENGTH, help_text="A word, phrase or emoji, in any case.")
    valence = ValenceField(
        allow_null=True,
        min_value=-MAX_VALENCE,
        max_value=MAX_VALENCE,
        help_text="0 neutralises the term; null removes its override.",
    )
    coin = serializers.CharField(default=None, allow_null=True, help_text="Apply it only to this coin.")
    kind = serializers.CharField(default=None, allow_null=True, help_text=f"Only to one of {', '.join(KINDS)}.")


class LexiconRollback(Input):
    reason = serializers.CharField(default="", allow_blank=True, max_length=MAX_REASON_LENGTH)
    base_version = _version_field(
        "The version you last read. If this would overwrite a later edit, the reply is 409.", allow_null=True
    )


class LexiconEdit(LexiconRollback):
    changes = serializers.ListField(child=LexiconChange(), min_length=1, max_length=MAX_CHANGES)


class PreviewQuery(Input):
    preview = serializers.BooleanField(default=False, help_text="Show the effect and store nothing.")
    coin = serializers.CharField(default=None, help_text="Whose series to preview. By default, the most affected.")


class VersionQuery(TableQuery):
    before = _version_field("Only versions older than this.")
    limit = serializers.IntegerField(default=history.PAGE_SIZE, min_value=1, max_value=history.MAX_PAGE_SIZE)


_OUTCOME = history.LexiconReceipt | LexiconPreview
_EXAMPLE = {"changes": [{"term": "rug pull", "valence": -3}], "reason": "Always bad news"}


class Versions(APIView):
    @extend_schema(operation_id="lexicon_versions_list")
    @operation(query=VersionQuery, reply=results(history.LexiconVersionRow, next=str | None))
    def get(self, request: Any, **query: Any) -> Any:
        """Versions, newest first: who made each and why, and the progress of its rescoring."""
        rows = history.list_versions(**query)
        oldest = rows[-1]["version"] if rows else 1
        return {"results": rows, "next": next_link(request, before=oldest) if oldest > 1 else None}

    @operation(
        query=PreviewQuery,
        cost=costs.LEXICON_PREVIEW,
        body=LexiconEdit,
        reply=_OUTCOME,
        scope=Scope.ADMIN,
        example=_EXAMPLE,
    )
    def post(self, request: Any, *, preview: bool, coin: str | None, changes: list[Any], **rest: Any) -> Any:
        """Make the next version. The documents it touches are rescored in the background."""
        edits = [Change(**change) for change in changes]
        if preview:
            return preview_changes(edits, coin=coin)
        return history.receipt(versions.publish_changes(edits, author=f"key {request.auth.name}", **rest))


class OneVersion(APIView):
    @operation(reply=history.LexiconVersionRow)
    def get(self, request: Any, *, number: int) -> Any:
        """One version. Its `status` is `done` once the series show it."""
        return history.get_version(number)


class ComparisonQuery(TableQuery):
    since = _version_field("The version to compare with. By default, the one before.")


class Changes(APIView):
    @operation(query=ComparisonQuery, reply=results(versions.LexiconDifferenceRow))
    def get(self, request: Any, *, number: int, since: int | None) -> Any:
        """The overrides in which a version differs from another."""
        return {"results": versions.compare(number, since=since)}


class Rollback(APIView):
    @operation(
        query=PreviewQuery,
        cost=costs.LEXICON_PREVIEW,
        body=LexiconRollback,
        reply=_OUTCOME,
        scope=Scope.ADMIN,
        example={"reason": "Too strong"},
    )
    def post(self, request: Any, *, number: int, preview: bool, coin: str | None, **rest: Any) -> Any:
        """Make a new version with this one's overrides. History, and every earlier `as_of`, stays as it is."""
        if preview:
            return preview_rollback(number, coin=coin)
        return history.receipt(versions.roll_back(number, author=f"key {request.auth.name}", **rest))


urlpatterns = [
    path("lexicon", Lexicon.as_view()),
    path("lexicon/versions", Versions.as_view()),
    path("lexicon/versions/<int:number>", OneVersion.as_view()),
    path("lexicon/versions/<int:number>/changes", Changes.as_view()),
    path("lexicon/versions/<int:number>/rollback", Rollback.as_view()),
]
