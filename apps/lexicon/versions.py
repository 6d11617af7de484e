"""Reading and making numbered lexicon versions."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypedDict

from django.db import transaction

from apps.core import jobs, locks
from apps.core.errors import Conflict, Invalid, NotFound
from apps.lexicon.changes import Change, Key, clean_all
from apps.lexicon.models import MAX_REASON_LENGTH, LexiconVersion
from ml.text.lexicon import Override, base_lexicon

MAX_OVERRIDES = 20_000
_SUMMARISED = 3

State = dict[Key, float]
"""The valence of every override."""


class LexiconDifferenceRow(TypedDict):
    """An override in two versions: null where there is none. `base` is the shipped valence."""

    term: str
    coin: str | None
    kind: str | None
    before: float | None
    after: float | None
    base: float | None


def current_number() -> int:
    return LexiconVersion.objects.values_list("number", flat=True).latest("number")


def state_of(number: int | None = None, *, field: str = "version") -> State:
    """By default, of the current version."""
    number = current_number() if number is None else number
    rows = LexiconVersion.objects.filter(number=number).values_list("overrides", flat=True).first()
    if rows is None:
        raise NotFound(f"There is no version {number}. The newest is {current_number()}.", field=field)
    return {Key(term, coin, kind): valence for term, valence, coin, kind in rows}


def as_overrides(state: State) -> list[Override]:
    return [Override(key.term, valence, key.coin, key.kind) for key, valence in state.items()]


def overrides_of(number: int) -> list[Override]:
    return as_overrides(state_of(number))


def applied(state: State, changes: Iterable[Change]) -> State:
    merged = state | {change.key: change.valence for change in changes}
    return {key: valence for key, valence in merged.items() if valence is not None}


def differing(before: State, after: State) -> list[Key]:
    return sorted({key for key, _ in before.items() ^ after.items()}, key=Key.order)


def differences(before: State, after: State) -> list[LexiconDifferenceRow]:
    base = base_lexicon()
    return [
        LexiconDifferenceRow(
            term=key.term,
            coin=key.coin,
            kind=key.kind,
            before=before.get(key),
            after=after.get(key),
            base=base.get(key.term),
        )
        for key in differing(before, after)
    ]


def compare(number: int, *, since: int | None = None) -> list[LexiconDifferenceRow]:
    """By default, with the version before."""
    after = state_of(number)
    return differences(state_of(max(number - 1, 1) if since is None else since, field="since"), after)


def publish_changes(
    changes: Sequence[Change], *, author: str, reason: str = "", base_version: int | None = None
) -> LexiconVersion | None:
    """Make the next version, unless the changes alter nothing.

    Given the `base_version` that the author saw, it refuses to overwrite what someone else has changed since.
    """
    changes = clean_all(changes)
    with editing() as current:
        if base_version is not None:
            refuse_overwriting(changes, current, base_version)
        return commit(current, applied(current, changes), author=author, reason=reason)


def refuse_overwriting(changes: Iterable[Change], current: State, base_version: int) -> None:
    seen = state_of(base_version, field="base_version")
    for change in changes:
        if current.get(change.key) not in (seen.get(change.key), change.valence):
            message = f"Someone published another value after version {base_version}: {_in_words(change.key, current)}."
            raise Conflict(message, field="base_version")


def roll_back(number: int, *, author: str, reason: str = "", base_version: int | None = None) -> LexiconVersion | None:
    """Make a new version with the overrides of an old one. Given `base_version`, only if that is still the newest."""
    with editing() as current:
        if base_version not in (None, newest := current_number()):
            raise Conflict(
                f"The newest version is {newest}, not {base_version}. Rolling back would undo it too.",
                field="base_version",
            )
        return commit(current, state_of(number), author=author, reason=reason, restores=number)


@contextmanager
def editing() -> Iterator[State]:
    """The current overrides, which nobody else changes until the block ends. Its writes are all kept, or none."""
    with locks.held("lexicon", wait=True), transaction.atomic():
        yield state_of()


def commit(
    current: State, wanted: State, *, author: str, reason: str, restores: int | None = None
) -> LexiconVersion | None:
    """Call it while `editing`. The publishing job notices the version and rescores the documents it touches."""
    reason = " ".join(reason.split())
    if len(reason) > MAX_REASON_LENGTH:
        raise Invalid(f"A reason may have {MAX_REASON_LENGTH} characters.", field="reason")
    if len(wanted) > MAX_OVERRIDES:
        raise Invalid(f"That makes {len(wanted):,} overrides; the limit is {MAX_OVERRIDES:,}.", field="changes")
    if not (keys := differing(current, wanted)):
        return None
    summary = ", ".join(_in_words(key, wanted) for key in keys[:_SUMMARISED])
    jobs.nudge("publish")
    return LexiconVersion.objects.create(
        number=current_number() + 1,
        overrides=[[key.term, valence, key.coin, key.kind] for key, valence in wanted.items()],
        changed=len(keys),
        summary=summary + (f" and {len(keys) - _SUMMARISED:,} more" if len(keys) > _SUMMARISED else ""),
        restores=restores,
        author=author[:200],
        reason=reason,
    )


def _in_words(key: Key, state: State) -> str:
    valence = state.get(key)
    return f"{key} {'removed' if valence is None else f'{valence:+g}' if valence else 'neutralised'}"
