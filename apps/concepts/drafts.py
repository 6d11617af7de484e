"""Filing words in an editor's own draft of a concept, and publishing it."""

import re
from collections.abc import Mapping

from django.db import transaction

from apps.concepts import vectors, versions
from apps.concepts.models import Concept, ConceptVersion, DraftWord
from apps.core import jobs
from apps.core.errors import Conflict, Invalid
from ml.concepts.relevance import WordSets
from ml.text.tokens import words

MAX_WORDS = 1_000
MAX_TERM_LENGTH = 100
UNFILED = ""


def parse_terms(text: str) -> list[str]:
    """Words and phrases separated by commas, semicolons or line breaks, spelt as documents' words are."""
    parts = [part.strip() for part in re.split(r"[;\n\t]|,(?!\d{3}\b)", text)]
    if len(parts) > MAX_WORDS:
        raise Invalid(f"A concept may have {MAX_WORDS:,} words.")
    return list(dict.fromkeys(_normal(part) for part in parts if part))


def _normal(text: str) -> str:
    if len(text) > MAX_TERM_LENGTH or len(term := " ".join(words(text))) > MAX_TERM_LENGTH:
        raise Invalid(f"A word or phrase may have {MAX_TERM_LENGTH} characters. Put commas between words.")
    if not term:
        raise Invalid(f"“{text}” holds no word.")
    return term


def draft(concept: Concept, editor: str = "") -> WordSets:
    """The newest version's words, with the editor's changes."""
    filed = _published(concept) | dict(concept.draft.filter(editor=editor).order_by("pk").values_list("term", "side"))
    return WordSets(*(tuple(term for term, where in filed.items() if where == side) for side in WordSets._fields))


def _published(concept: Concept) -> dict[str, str]:
    last = versions.newest(concept)
    return sides(last.words) if last else {}


def sides(sets: WordSets) -> dict[str, str]:
    return {term: side for side, terms in sets._asdict().items() for term in terms}


def changes(before: WordSets, after: WordSets) -> dict[str, str]:
    """The filings that turn one into the other."""
    old, new = sides(before), sides(after)
    return {term: new.get(term, UNFILED) for term in old | new if old.get(term) != new.get(term)}


@transaction.atomic
def file(concept: Concept, filings: Mapping[str, str], editor: str = "") -> dict[str, str]:
    """Put each term on a side, or on none. Returns the filings that undo it."""
    if not set(filings.values()) <= {*WordSets._fields, UNFILED}:
        raise Invalid(f"The sides are {', '.join(WordSets._fields)}.")
    concept = Concept.objects.select_for_update().get(pk=concept.pk)
    if "negative" in filings.values() and not concept.bipolar:
        raise Invalid("Only a bipolar concept has negative words. Change that under Settings.")
    held, published = sides(draft(concept, editor)), _published(concept)
    wanted = {term if term in held else _normal(term): side for term, side in filings.items()}
    wanted = {term: side for term, side in wanted.items() if side != held.get(term, UNFILED)}
    if sum(side != UNFILED for side in (held | wanted).values()) > MAX_WORDS:
        raise Invalid(f"A concept may have {MAX_WORDS:,} words.")
    concept.draft.filter(editor=editor, term__in=wanted).delete()
    DraftWord.objects.bulk_create(
        DraftWord(concept=concept, editor=editor, term=term, side=side, seen=published.get(term, UNFILED))
        for term, side in wanted.items()
        if side != published.get(term, UNFILED)
    )
    return {term: held.get(term, UNFILED) for term in wanted}


def restore(concept: Concept, version: ConceptVersion, editor: str = "") -> dict[str, str]:
    """Make the draft that version's words. Returns the filings that undo it."""
    return file(concept, changes(draft(concept, editor), version.words), editor)


def publish(concept: Concept, *, author: str, note: str = "", editor: str = "") -> bool:
    """Make the draft the newest version, unless it already is. Its series is built in the background."""
    with transaction.atomic():
        concept = Concept.objects.select_for_update().get(pk=concept.pk)
        own, published = concept.draft.filter(editor=editor), _published(concept)
        clashing = [word for word in own if published.get(word.term, UNFILED) not in (word.seen, word.side)]
        if not clashing:
            sets = _checked(concept, draft(concept, editor))
            own.delete()
            jobs.nudge("concepts")
            return versions.add(concept, sets, vectors.of_concept(concept), author=author, note=note)
        for word in clashing:
            word.seen = published.get(word.term, UNFILED)
        DraftWord.objects.bulk_update(clashing, ["seen"])
    listed = ", ".join(f"“{word.term}” as {word.seen or 'removed'}" for word in clashing[:10])
    raise Conflict(f"Meanwhile someone has published {listed}. Publish again to replace that with your choice.")


def _checked(concept: Concept, sets: WordSets) -> WordSets:
    if not sets.positive:
        raise Invalid("File at least one positive word first.")
    if sets.negative and not concept.bipolar:
        sets = sets._replace(negative=())  # it was made one-sided under Settings
    if concept.bipolar and not sets.negative:
        raise Invalid("A bipolar concept needs at least one negative word.")
    if sum(map(len, sets)) > MAX_WORDS:
        raise Invalid(f"A concept may have {MAX_WORDS:,} words.")
    return sets
