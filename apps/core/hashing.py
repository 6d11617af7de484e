"""Hashes keyed with the installation's pepper: without it, no one can confirm a guess at what was hashed."""

from functools import lru_cache
from hashlib import blake2b

from django.conf import settings


@lru_cache(maxsize=1)
def _key(pepper: str) -> bytes:
    return blake2b(pepper.encode()).digest()


def keyed_digest(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), key=_key(settings.KEY_PEPPER), digest_size=32).digest()


def keyed_number(text: str) -> int:
    """A positive 63-bit hash."""
    return int.from_bytes(keyed_digest(text)[:8]) >> 1 or 1
