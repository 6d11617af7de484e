import secrets
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction

from apps.accounts import keys
from apps.accounts.models import ApiKey, Scope
from apps.core.setup import first_time


class Credentials(NamedTuple):
    user: str
    password: str
    key: str

    def notice(self, url: str) -> str:
        return (
            "\nThese are shown only once.\n\n"
            f"  Admin user:      {self.user}\n"
            f"  Admin password:  {self.password}\n"
            f"  API key:         {self.key}\n\n"
            f'  curl -H "Authorization: Bearer {self.key}" "{url}/api/v1/sentiment?coins=BTC&from=-7d"\n\n'
        )


@transaction.atomic
def first_credentials() -> Credentials | None:
    """Make the first admin and API key, once, unless the operator has already made a user."""
    if not first_time("welcomed") or User.objects.exists():
        return None
    password = secrets.token_hex(12)
    user = User.objects.create_superuser("admin", password=password)
    return Credentials(user.username, password, keys.issue(ApiKey(name="first key", scope=Scope.ADMIN)))
