import os
import subprocess
import sys

import pytest
from django.contrib.auth.models import Group, User
from django.test import Client

from apps.lexicon.seed import EDITORS

NEW = "a long new password"


def logged_in(user, **options):
    client = Client(**options)
    client.force_login(user)
    return client


@pytest.mark.parametrize(
    "deactivate", [User.save, lambda user: User.objects.filter(pk=user.pk).update(is_active=False)]
)
def test_reactivating_a_user_revives_no_session(admin_client, deactivate):
    user = User.objects.create_user("trader")
    client = logged_in(user)
    user.save()
    assert client.get("/sources/").status_code == 200
    user.is_active = False
    deactivate(user)
    user.is_active = True
    user.save()
    assert (client.get("/sources/").status_code, admin_client.get("/sources/").status_code) == (302, 200)


@pytest.mark.parametrize("groups", [[], [EDITORS]])
def test_users_change_their_own_password_which_ends_their_other_sessions(db, groups):
    user = User.objects.create_user("trader", password="old")
    user.groups.set(Group.objects.filter(name__in=groups))
    here, elsewhere = logged_in(user), logged_in(user)
    assert 'href="/password/"' in here.get("/").text

    def change(old, new):
        return here.post("/password/", {"old_password": old, "new_password1": new, "new_password2": new}, follow=True)

    assert "entered incorrectly" in change("wrong", NEW).text
    assert "too short" in change("old", "brief").text
    assert "was changed" in change("old", NEW).text
    assert [client.get("/password/").status_code for client in (here, elsewhere)] == [200, 302]
    assert Client().login(username="trader", password=NEW)


@pytest.mark.parametrize("path", ["/logout/", "/admin/logout/"])
@pytest.mark.parametrize(
    ("origin", "is_out"), [("http://testserver", True), ("http://testserver:81", False), ("", False)]
)
def test_log_out_with_an_old_token_works_only_from_our_own_pages(admin_user, path, origin, is_out):
    client = logged_in(admin_user, enforce_csrf_checks=True)
    client.post(path, headers={"Origin": origin} if origin else {})
    assert (client.get("/sources/").status_code == 302) == is_out


def test_any_other_form_with_an_old_token_says_so_and_leads_back(admin_user):
    headers = {"Origin": "http://testserver", "Referer": "http://testserver/coins/BTC/?period=7d"}
    reply = logged_in(admin_user, enforce_csrf_checks=True).post("/watch/", {"add": "BTC"}, headers=headers)
    assert reply.status_code == 403
    assert "Nothing was changed" in reply.text and 'href="/coins/BTC/?period=7d"' in reply.text


def test_the_demo_shares_no_cookie_with_a_real_installation(settings, tmp_path):
    code = "from cryptosent.settings import *; print(SESSION_COOKIE_NAME, CSRF_COOKIE_NAME)"
    env = os.environ | {"CRYPTOSENT_DEMO": "1", "CRYPTOSENT_HOME": str(tmp_path)}
    session, token = subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split()
    assert {session, token}.isdisjoint({settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME})
