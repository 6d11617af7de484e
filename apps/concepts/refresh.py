"""Retraining embeddings when the documents have changed, and moving concepts to them."""

import random
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from apps.concepts import forgetting, updating, vectors, versions
from apps.concepts.models import Concept, Embedding, EmbeddingChecks
from apps.core import clock, jobs, locks, processes
from apps.documents import reading
from apps.sentiment.storage import selections
from ml.concepts.corpus import CHARACTERS_READ

SAMPLED, NEWEST = 150_000, 30_000
MOST_CHARACTERS = 25_000_000
# Every retraining revises the concepts' history, so a trickle of documents waits.
ENOUGH_CHANGE = 0.05
LONGEST_WAIT = timedelta(days=7)
_ASKED = 0


def refresh(
    report: Callable[[str], None] = lambda _: None, *, force: bool = False, until: datetime | None = None
) -> None:
    """Retrain if it is due, then return once every concept's series is up to date. `until` leaves out later text."""
    with locks.held("embeddings", wait=True):
        pool = selections.Pool(end=until)
        count, corpus, newest_time = pool.summary()
        if count and (force or _is_due(vectors.newest(), count, corpus)):
            report(f"Training embeddings on {count:,} documents")
            _train(pool, count, corpus, newest_time)
        else:
            report("Embeddings are up to date")
        embedding = vectors.newest()
        for concept in Concept.objects.filter(follows_embeddings=True):
            versions.add(concept, None, embedding, note="New embeddings")
        report("Updating concept series")
        updating.catch_up()
        in_use = [embedding.pk, *versions.in_use().values_list("embedding_id", flat=True)]
        Embedding.objects.exclude(pk__in=in_use).exclude(data=None).update(data=None)
    forgetting.forget()


def _is_due(last: Embedding, count: int, corpus: str) -> bool:
    changed_much = abs(count - last.documents) >= ENOUGH_CHANGE * last.documents
    return corpus != last.corpus and (changed_much or clock.now() - last.created_at >= LONGEST_WAIT)


def _train(pool: selections.Pool, count: int, corpus: str, newest_time: int) -> None:
    from ml.concepts import training

    embeddings, own = training.train(_sample(pool), trained_until=newest_time)
    Embedding.objects.create(
        basis=Embedding.Basis.OWN if own else Embedding.Basis.ADAPTED,
        documents=count,
        corpus=corpus,
        trained_until=clock.from_epoch(embeddings.trained_until),
        **vectors.stored_form(embeddings),
    )
    forgetting.check_again()


def _sample(pool: selections.Pool) -> Iterator[str]:
    """From all of history, and the newest besides, so that new words are learnt however long the history is."""
    ids = sorted({*pool.sample(SAMPLED), *pool.newest(NEWEST)})
    random.Random(0).shuffle(ids)
    room = MOST_CHARACTERS
    for _, text in reading.texts(ids, shown=True, characters=CHARACTERS_READ):
        if (room := room - len(text)) < 0:
            return
        yield text


def ask_for_training() -> None:
    EmbeddingChecks.objects.update_or_create(pk=1, defaults={"retraining_checked_at": _ASKED})
    jobs.nudge("embeddings")


def refresh_daily() -> None:
    """The scheduled job. Training gets a process of its own, which gives its memory back."""
    now = clock.epoch(clock.now())
    checked = EmbeddingChecks.objects.get_or_create(pk=1)[0].retraining_checked_at
    due = checked is not None and now - checked >= clock.DAY
    if due or checked is None:
        EmbeddingChecks.objects.update(retraining_checked_at=now)
    if due:
        processes.run_command("train_concepts", *["--force"] * (checked == _ASKED), timeout=timedelta(minutes=50))
