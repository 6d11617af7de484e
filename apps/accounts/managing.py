"""Listing, making and revoking keys."""

from datetime import datetime
from typing import NotRequired, TypedDict

from apps.accounts import keys
from apps.accounts.keys import Caller
from apps.accounts.models import ApiKey
from apps.core import clock
from apps.core.errors import Invalid, NotFound

PAGE_SIZE, MAX_PAGE_SIZE = 100, 1_000


class KeyRow(TypedDict):
    """`key` is given once, when it is made. A null `rate_limit` is the installation's default."""

    id: int
    name: str
    scope: str
    prefix: str
    active: bool
    unlimited: bool
    rate_limit: int | None
    created_at: datetime
    last_used_at: datetime | None
    expires_at: datetime | None
    revoked_at: datetime | None
    revoked_by: str | None
    key: NotRequired[str]


def key_rows(*, before: int | None = None, limit: int = PAGE_SIZE) -> list[KeyRow]:
    found = ApiKey.objects.filter(pk__lt=before) if before else ApiKey.objects.all()
    return [_row(key) for key in found.order_by("-pk")[:limit]]


def create(maker: Caller, *, name: str, scope: str, rate_limit: int | None, expires_at: datetime | None) -> KeyRow:
    """A key that expires cannot make one that outlives it."""
    if expires_at and expires_at <= clock.now():
        raise Invalid("This time has passed.", field="expires_at")
    latest = ApiKey.objects.get(pk=maker.id).expires_at
    if latest and expires_at and expires_at > latest:
        raise Invalid(f"Your own key expires at {latest:%Y-%m-%dT%H:%M:%SZ}, so this cannot later.", field="expires_at")
    key = ApiKey(name=name, scope=scope, rate_limit=rate_limit, expires_at=expires_at or latest)
    text = keys.issue(key)
    return _row(ApiKey.objects.get(pk=key.pk)) | {"key": text}


def revoke(pk: int, *, by: str) -> bool:
    """False if it was revoked already."""
    if not ApiKey.objects.filter(pk=pk).exists():
        raise NotFound("There is no such key.")
    return bool(ApiKey.objects.filter(pk=pk, revoked_at=None).update(revoked_at=clock.now(), revoked_by=by[:200]))


def _row(key: ApiKey) -> KeyRow:
    return KeyRow(
        id=key.pk,
        name=key.name,
        scope=key.scope,
        prefix=key.prefix,
        active=key.is_live,
        unlimited=key.unlimited,
        rate_limit=key.rate_limit,
        created_at=key.created_at,
        last_used_at=key.last_used_at,
        expires_at=key.expires_at,
        revoked_at=key.revoked_at,
        revoked_by=key.revoked_by or None,
    )
