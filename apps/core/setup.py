"""Bringing the database up to date and filling a new one with defaults."""

import os
import sys
from importlib import import_module

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils.module_loading import module_has_submodule

from apps.core import checks, locks, servers, shared_files, sql
from apps.core.hashing import keyed_number
from apps.core.models import Pepper, Secret, SetupStep

_SHARED = "files shared"


def ensure_set_up() -> None:
    if problems := checks.unsafe_settings():
        raise ImproperlyConfigured("\n".join(problem.msg for problem in problems))
    servers.check_pooler()
    if _is_behind():
        with locks.held("setup", wait=True):
            if _is_behind():
                print("Setting up the database...", file=sys.stderr)
                call_command("migrate", verbosity=0, skip_checks=True)
    share_secrets()
    take_secrets()
    check_pepper()
    seed()
    if sql.is_postgres() and not SetupStep.objects.filter(name=_SHARED).exists():
        with locks.held("setup", wait=True):
            shared_files.share_all()
            first_time(_SHARED)


def seed() -> None:
    """Run each app's `seed.seed()` once, lowest app first, so that defaults an admin deleted stay deleted.

    A seed that has a `version()` runs once for each of its versions.
    """
    done = set(SetupStep.objects.values_list("name", flat=True))
    for app in reversed(list(apps.get_app_configs())):
        if app.name.startswith("apps.") and module_has_submodule(app.module, "seed"):
            module = import_module(f"{app.name}.seed")
            name = f"seeded:{app.label}" + (f":{module.version()}" if hasattr(module, "version") else "")
            if name not in done:
                with transaction.atomic():
                    if first_time(name):
                        module.seed()


def first_time(step: str) -> bool:
    """True once per installation. Call it in the transaction that does the step."""
    return SetupStep.objects.get_or_create(name=step)[1]


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def share_secrets() -> None:
    """On PostgreSQL, the first machine's secrets go into the database, but for those that the environment gives."""
    if sql.is_postgres():
        # Whether a pepper that is already in use moves into the database is for its operator to choose.
        for name in ["SECRET_KEY"] if Pepper.objects.exists() else ["SECRET_KEY", "KEY_PEPPER"]:
            if not _in_environment(name):
                Secret.objects.get_or_create(name=name, defaults={"value": getattr(settings, name)})


def take_secrets() -> None:
    for secret in Secret.objects.all():
        if not _in_environment(secret.name):
            setattr(settings, secret.name, secret.value)


def _in_environment(name: str) -> bool:
    return bool(os.environ.get(f"CRYPTOSENT_{name}", "").strip())


def check_pepper() -> None:
    # Only before its first use, since it can never change afterwards.
    is_weak = settings.HOSTED and len(settings.KEY_PEPPER) < checks.SHORTEST_SECRET
    if is_weak and not Pepper.objects.exists():
        needed = f"{checks.SHORTEST_SECRET} or more random characters"
        raise ImproperlyConfigured(f"CRYPTOSENT_KEY_PEPPER needs {needed}. Unset it to have one made.")
    fingerprint = keyed_number("pepper")
    if Pepper.objects.get_or_create(pk=1, defaults={"fingerprint": fingerprint})[0].fingerprint != fingerprint:
        raise ImproperlyConfigured(
            "This database was made with another key pepper, so its API keys and author hashes would not match. "
            "Use its data folder, or set CRYPTOSENT_KEY_PEPPER to the text of the key_pepper file there."
        )
