"""Checks at start-up that PostgreSQL and Redis can be used as they were given."""

import time

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from apps.core import counters, sql
from apps.core.redaction import redact

REDIS_PATIENCE_SECONDS = 3


def check_redis() -> None:
    """For processes that run on. Without it they would start, and quietly keep rate limits of their own."""
    if not settings.REDIS_URL:
        return
    from redis import RedisError

    deadline = time.monotonic() + REDIS_PATIENCE_SECONDS
    while True:
        try:
            counters.redis_client().ping()
            return
        except (RedisError, OSError, ValueError, TypeError) as error:
            if time.monotonic() > deadline:
                raise ImproperlyConfigured(f"REDIS_URL cannot be used: {redact(str(error))}") from None
        time.sleep(0.5)


def check_pooler() -> None:
    """Locks and temporary tables last as long as a session, which a pooler in transaction mode passes around."""
    if not sql.is_postgres():
        return
    backend = "SELECT pg_backend_pid()"
    ((ours,),) = sql.rows(backend)
    if ours == connection.connection.info.backend_pid:  # a pooler makes this number up
        return
    import psycopg

    with psycopg.connect(**connection.get_connection_params()) as other:
        # Its transaction stays open, and so holds whichever backend it was given.
        ((theirs,),) = other.execute(backend).fetchall()
        if theirs == ours or any(sql.rows(backend)[0][0] != ours for _ in range(5)):
            raise ImproperlyConfigured(
                "DATABASE_URL leads to a pooler in transaction mode, where locks do not hold."
                " Use session mode, or the database's own address."
            )
