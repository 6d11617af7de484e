"""Each editor's unpublished changes. They are kept term by term, so that edits to different terms always merge."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import orjson
from xxhash import xxh3_64_hexdigest

from apps.core.errors import Conflict, Invalid
from apps.lexicon import versions
from apps.lexicon.changes import MAX_CHANGES, Change, Key
from apps.lexicon.models import DraftChange, LexiconVersion


class Entry(NamedTuple):
    id: int
    change: Change
    seen: float | None
    """The override in force when the editor made the change."""
    published: float | None
    """The override in force now."""

    @property
    def clashes(self) -> bool:
        """Someone has since published another value, which this change would overwrite unseen."""
        return self.published not in (self.seen, self.change.valence)


class Draft:
    """One editor's draft over the current version."""

    def __init__(self, editor_id: int) -> None:
        self.version = versions.current_number()
        self.published = versions.state_of(self.version)
        rows = DraftChange.objects.filter(editor_id=editor_id).order_by("-pk")
        self.entries = [
            Entry(pk, change, seen, self.published.get(change.key))
            for pk, term, valence, coin, kind, seen in rows.values_list("pk", "term", "valence", "coin", "kind", "seen")
            for change in [Change(term, valence, coin or None, kind or None)]
        ]
        self.changes = {entry.change.key: entry.change for entry in self.entries}
        self.wanted = versions.applied(self.published, self.changes.values())

    @property
    def digest(self) -> str:
        """A page sends this back, so that what is published or discarded is what it showed."""
        return xxh3_64_hexdigest(orjson.dumps([tuple(entry.change) for entry in self.entries]))


def size(editor_id: int) -> int:
    return DraftChange.objects.filter(editor_id=editor_id).count()


def stage(editor_id: int, changes: Sequence[Change], *, base_version: int | None = None) -> int:
    """Add clean changes, made while looking at `base_version`. Returns how many differ from what is published."""
    with versions.editing() as current:
        seen = current if base_version is None else versions.state_of(base_version)
        by_key = {change.key: change for change in changes}
        # Saving a term again does not settle its clash: only `insist` does.
        unsettled = {entry.change.key: entry.seen for entry in Draft(editor_id).entries if entry.clashes}
        _forget(editor_id, by_key)
        added = DraftChange.objects.bulk_create(
            DraftChange(
                editor_id=editor_id,
                term=key.term,
                coin=key.coin or "",
                kind=key.kind or "",
                valence=change.valence,
                seen=unsettled.get(key, seen.get(key)),
            )
            for key, change in by_key.items()
            if change.valence != current.get(key)
        )
        if size(editor_id) > MAX_CHANGES:
            raise Invalid(f"A draft may hold {MAX_CHANGES:,} changes.")
    return len(added)


def drop(editor_id: int, entry_id: int) -> None:
    with versions.editing():
        DraftChange.objects.filter(editor_id=editor_id, pk=entry_id).delete()


def insist(editor_id: int, entry_id: int, *, base_version: int) -> None:
    """Settle a clash with what `base_version` says in favour of the draft."""
    with versions.editing():
        if row := DraftChange.objects.filter(editor_id=editor_id, pk=entry_id).first():
            row.seen = versions.state_of(base_version).get(Key(row.term, row.coin or None, row.kind or None))
            row.save(update_fields=["seen"])


def discard(editor_id: int, *, digest: str) -> None:
    with versions.editing():
        _as_shown(editor_id, digest)
        DraftChange.objects.filter(editor_id=editor_id).delete()


def publish(editor_id: int, *, digest: str, author: str, reason: str) -> LexiconVersion | None:
    with versions.editing() as current:
        draft = _as_shown(editor_id, digest)
        if any(entry.clashes for entry in draft.entries):
            raise Conflict("Someone has published other values for terms in your draft. Choose which to keep.")
        DraftChange.objects.filter(editor_id=editor_id).delete()
        return versions.commit(current, draft.wanted, author=author, reason=reason)


def publish_now(
    editor_id: int, changes: Sequence[Change], *, base_version: int, author: str, reason: str
) -> LexiconVersion | None:
    """Publish some clean changes ahead of the rest of the draft."""
    with versions.editing() as current:
        versions.refuse_overwriting(changes, current, base_version)
        keys = [change.key for change in changes]
        if any(entry.clashes and entry.change.key in keys for entry in Draft(editor_id).entries):
            raise Invalid("Someone has published another value since you drafted this. Choose one in your draft.")
        _forget(editor_id, keys)
        return versions.commit(current, versions.applied(current, changes), author=author, reason=reason)


def _as_shown(editor_id: int, digest: str) -> Draft:
    draft = Draft(editor_id)
    if draft.digest != digest:
        raise Conflict("Your draft changed in another window. Look it over and try again.")
    return draft


def _forget(editor_id: int, keys: Iterable[Key]) -> None:
    wanted = {key.order() for key in keys}
    rows = DraftChange.objects.filter(editor_id=editor_id)
    rows.filter(pk__in=[row[0] for row in rows.values_list("pk", "term", "coin", "kind") if row[1:] in wanted]).delete()
