from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.views import APIView

from apps.accounts import managing
from apps.accounts.models import Scope
from apps.api.rest.base import next_link, operation, results
from apps.api.rest.inputs import Input, TableQuery, TimeField


class KeyQuery(TableQuery):
    before = serializers.IntegerField(default=None, min_value=1, max_value=2**31 - 1, help_text="Only lower ids.")
    limit = serializers.IntegerField(default=managing.PAGE_SIZE, min_value=1, max_value=managing.MAX_PAGE_SIZE)


class NewKey(Input):
    name = serializers.CharField(max_length=100)
    scope = serializers.ChoiceField(Scope.values, default=Scope.READ.value)
    rate_limit = serializers.IntegerField(
        default=None, allow_null=True, min_value=1, max_value=1_000_000, help_text="Requests a minute."
    )
    expires_at = TimeField(allow_null=True, help_text="ISO 8601. By default, when your own key does, or never.")


class Keys(APIView):
    @operation(query=KeyQuery, reply=results(managing.KeyRow, next=str | None), scope=Scope.ADMIN)
    def get(self, request: Any, **query: Any) -> Any:
        """API keys, newest first, revoked and expired ones included."""
        rows = managing.key_rows(**query)
        more = len(rows) == query["limit"]
        return {"results": rows, "next": next_link(request, before=rows[-1]["id"]) if more else None}

    @operation(body=NewKey, reply=managing.KeyRow, status=201, scope=Scope.ADMIN, example={"name": "my app"})
    def post(self, request: Any, **body: Any) -> Any:
        """Make a key. Keep the reply's `key`, which is not shown again."""
        return managing.create(request.auth, **body)


class OneKey(APIView):
    @operation(reply=None, status=204, scope=Scope.ADMIN)
    def delete(self, request: Any, *, id: int) -> None:
        """Revoke a key. Its streams end and its alerts stop."""
        managing.revoke(id, by=f"key {request.auth.name}")


urlpatterns = [path("keys", Keys.as_view()), path("keys/<int:id>", OneKey.as_view())]
