from typing import Any

import strawberry

from apps.accounts.models import Scope
from apps.api import costs
from apps.api.graphql import kit
from apps.api.rest.lexicon import TermQuery, VersionQuery
from apps.core.errors import Invalid
from apps.lexicon import terms, versions
from apps.lexicon.changes import Change
from apps.lexicon_editor import history
from apps.lexicon_editor.preview import LexiconPreview, preview_changes, preview_rollback


@strawberry.input(description="A valence of 0 neutralises the term, and null removes its override.")
class LexiconChange:
    term: str
    valence: float | None = strawberry.UNSET
    coin: str | None = None
    kind: str | None = None


def _changes(given: list[LexiconChange]) -> list[Change]:
    for position, change in enumerate(given):
        if change.valence is strawberry.UNSET:
            raise Invalid("Give a valence, or null to remove the override.", field=f"changes[{position}].valence")
    return [Change(change.term, change.valence, change.coin, change.kind) for change in given]


@strawberry.type
class Query:
    @kit.field(terms.LexiconPage, query=TermQuery, size=kit.limit, cost=costs.LEXICON_TERMS)
    def lexicon(self, **query: Any) -> Any:
        """The terms in force: overrides first, then the shipped crypto terms, then VADER's."""
        return terms.page_of_terms(**query)

    @kit.field(list[history.LexiconVersionRow], query=VersionQuery, size=kit.limit)
    def lexicon_versions(self, **query: Any) -> Any:
        """Versions, newest first: who made each and why, and the progress of its rescoring."""
        return history.list_versions(**query)

    @kit.field(history.LexiconVersionRow)
    def lexicon_version(self, version: int) -> Any:
        """One version. Its `status` is `done` once the series show it."""
        return history.get_version(version)

    @kit.field(list[versions.LexiconDifferenceRow], size=versions.MAX_OVERRIDES)
    def lexicon_changes(self, version: int, since: int | None = None) -> Any:
        """The overrides in which a version differs from another, by default the one before."""
        return versions.compare(version, since=since)

    @kit.field(LexiconPreview, cost=costs.LEXICON_PREVIEW, scope=Scope.ADMIN)
    def preview_lexicon(self, changes: list[LexiconChange], coin: str | None = None) -> Any:
        """What these changes would do. Nothing is stored."""
        return preview_changes(_changes(changes), coin=coin)

    @kit.field(LexiconPreview, cost=costs.LEXICON_PREVIEW, scope=Scope.ADMIN)
    def preview_lexicon_rollback(self, version: int, coin: str | None = None) -> Any:
        """What rolling back to this version would do. Nothing is stored."""
        return preview_rollback(version, coin=coin)


@strawberry.type
class Mutation:
    @kit.field(history.LexiconReceipt, scope=Scope.ADMIN)
    def publish_lexicon(
        self, info: strawberry.Info, changes: list[LexiconChange], reason: str = "", base_version: int | None = None
    ) -> Any:
        """Make the next version. Given `baseVersion`, it refuses to overwrite an edit made after that one."""
        author = f"key {info.context.caller.name}"
        made = versions.publish_changes(_changes(changes), author=author, reason=reason, base_version=base_version)
        return history.receipt(made)

    @kit.field(history.LexiconReceipt, scope=Scope.ADMIN)
    def roll_back_lexicon(
        self, info: strawberry.Info, version: int, reason: str = "", base_version: int | None = None
    ) -> Any:
        """Make a new version with this one's overrides. Given `baseVersion`, only if that is still the newest."""
        author = f"key {info.context.caller.name}"
        return history.receipt(versions.roll_back(version, author=author, reason=reason, base_version=base_version))
