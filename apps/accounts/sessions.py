"""Ending a user's sessions."""

from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session

from apps.core import clock


def end_if_inactive(instance: User, **_: Any) -> None:
    """Before a user is saved. Django only ignores an inactive user's sessions, so reactivating would revive them."""
    if instance.pk and (not instance.is_active or User.objects.filter(pk=instance.pk, is_active=False).exists()):
        for session in Session.objects.filter(expire_date__gt=clock.now()):
            if session.get_decoded().get(SESSION_KEY) == str(instance.pk):
                session.delete()
