"""Credentials live in the environment only."""

import os

from apps.collectors.errors import CollectorError


def credential(name: str) -> str:
    if is_set(name):
        return os.environ[name].strip()
    raise CollectorError(f"Set the environment variable {name} and restart.")


def is_set(name: str) -> bool:
    return bool(os.environ.get(name, "").strip())


def endpoint(name: str, default: str) -> str:
    """Where credentials are sent. It is no setting in admin, or an admin could have them sent to a host of theirs."""
    return os.environ.get(name, default).rstrip("/")
