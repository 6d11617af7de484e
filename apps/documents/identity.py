"""When two records are the same document."""

from hashlib import blake2b

from apps.core.hashing import keyed_digest
from apps.documents.records import Record


def _digest(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=16).digest()


def global_key(global_id: str) -> bytes:
    return _digest(f"global\0{global_id}")


def displaced_key(key: bytes) -> bytes:
    """For a `write` key's document, once the operator has brought a different one of the same identity."""
    return blake2b(key, digest_size=16, person=b"displaced").digest()


def document_key(record: Record, *, source_id: int | None) -> bytes:
    """`source_id` is None for rows of a file, whose own ids (often row numbers) mean nothing outside it."""
    if record.global_id:
        return global_key(record.global_id)
    if record.id and source_id is not None:
        return _digest(f"{source_id}\0{record.id}")
    # Keyed, because this hash outlives erasure. Spacing differs between one tool's export and another's.
    content = " ".join((record.exported_as or f"{record.title} {record.text}").split())
    return keyed_digest(f"{int(record.published_at.timestamp())}\0{record.author.lower()}\0{content}")[:16]
