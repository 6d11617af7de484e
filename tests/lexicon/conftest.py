import pytest
from django.contrib.auth.models import Group
from django.test import Client

from apps.lexicon.seed import EDITORS


@pytest.fixture
def make_editor(db, django_user_model):
    """A client logged in as a member of the editors' group, who is its `user`."""

    def make(name):
        client = Client()
        client.user = django_user_model.objects.create_user(name, is_staff=True)
        client.user.groups.add(Group.objects.get(name=EDITORS))
        client.force_login(client.user)
        return client

    return make


@pytest.fixture
def editor(make_editor):
    return make_editor("first")
