"""Making and checking API keys. Only a lookup prefix and a keyed digest are stored."""

import hmac
import re
import secrets
from typing import NamedTuple

from django.conf import settings

from apps.accounts.models import ApiKey, Scope
from apps.core import clock, sql
from apps.core.errors import Forbidden
from apps.core.hashing import keyed_digest

_KEY = re.compile(r"(cs_[0-9a-f]{12})_[0-9a-f]{40}")


class Caller(NamedTuple):
    """The key behind a request."""

    id: int
    name: str
    scope: str
    rate_limit: int | None

    def has(self, scope: str) -> bool:
        return Scope.values.index(self.scope) >= Scope.values.index(scope)

    def require(self, scope: str) -> None:
        if scope != Scope.READ and not self.has(scope):
            raise Forbidden(f"This needs a key with the {scope} scope; yours has {self.scope}.")


def new_prefix() -> str:
    return f"cs_{secrets.token_hex(6)}"


def issue(key: ApiKey) -> str:
    """Save a new key and return its text, which cannot be had again."""
    key.prefix = key.prefix or new_prefix()
    text = f"{key.prefix}_{secrets.token_hex(20)}"
    key.digest = keyed_digest(text).hex()
    key.save()
    return text


def bearer_token(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def authenticate(text: str) -> Caller | None:
    if not (match := _KEY.fullmatch(text)):
        return None
    query = "SELECT id, name, scope, unlimited, rate_limit, digest FROM accounts_apikey"
    for key_id, name, scope, unlimited, limit, digest in sql.rows(
        f"{query} WHERE prefix = %s AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > %s)",
        [match[1], clock.epoch(clock.now())],
    ):
        if hmac.compare_digest(digest, keyed_digest(text).hex()):
            return Caller(key_id, name, scope, None if unlimited else settings.RATE_LIMIT if limit is None else limit)
    return None
