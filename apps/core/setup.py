"""Bringing the database up to date and filling a new one with defaults."""

import sys
from importlib import import_module

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils.module_loading import module_has_submodule

from apps.core import checks, locks, servers
from apps.core.hashing import keyed_number
from apps.core.models import Pepper, SetupStep


def ensure_set_up() -> None:
    if problems := checks.unsafe_settings():
        raise ImproperlyConfigured("\n".join(problem.msg for problem in problems))
    servers.check_pooler()
    if _is_behind():
        with locks.held("setup", wait=True):
            if _is_behind():
                print("Setting up the database...", file=sys.stderr)
                call_command("migrate", verbosity=0, skip_checks=True)
    seed()
    check_pepper()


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
