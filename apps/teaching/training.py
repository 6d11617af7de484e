"""Fine-tuning and promotion. This loads TensorFlow, so only the `teach` command calls it."""

from collections.abc import Callable
from dataclasses import asdict
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.utils.module_loading import import_string

from apps.core import locks, shared_files
from apps.teaching import queue, versions
from apps.teaching.labels import key_of
from apps.teaching.lessons import TRAINERS, Lessons, with_text
from apps.teaching.models import ModelVersion
from apps.teaching.promotion import judge
from ml.text.tokens import words
from ml.train.rntn.crypto import reference_sentences

FOLDER = shared_files.MODELS
_LONGEST_PHRASE = 6  # words


def fine_tune(scorer: str) -> str:
    """Teach the shipped model all the labels, promote the result if it earns it, and say what happened.

    Starting from the shipped model each time means that a deleted label or erased document stops counting.
    """
    with locks.held("teaching", wait=True):
        lessons = Lessons.current()
        if obstacle := lessons.obstacle(scorer):
            return obstacle
        try:
            version = _train_and_judge(scorer, lessons)
        finally:
            _remove_unpromoted()
    return f"{version}: {version.verdict}"


def _train_and_judge(scorer: str, lessons: Lessons) -> ModelVersion:
    folder = f"{FOLDER}/{scorer}-{uuid4().hex[:12]}"
    (settings.HOME / FOLDER).mkdir(parents=True, exist_ok=True)
    training, held_out = with_text(lessons.training), with_text(lessons.held_out)
    untaught = _untaught([text for text, _ in training + held_out])
    sample = {key_of(item.text): item.text for _ in range(3) for item in queue.sample_documents()}
    others = list(filter(untaught, sample.values()))
    texts, levels = [text for text, _ in training], [level for _, level in training]
    # Half of the sample is rehearsed, so only the other half can show forgetting.
    import_string(TRAINERS[scorer])(scorer, None, texts, levels, others[::2], settings.HOME / folder)
    figures = asdict(
        judge(
            candidate=versions.load(scorer, folder),
            in_use=versions.load(scorer, versions.folder_in_use(scorer)),
            shipped=versions.load(scorer, ""),
            held_out=held_out,
            known=[(text, level) for text, level in reference_sentences() if untaught(text)],
            others=others[1::2],
        )
    )
    objection = figures.pop("objection")
    with transaction.atomic():
        if not objection:
            shared_files.share(folder)
            versions.use(scorer=scorer, folder=folder)
        return ModelVersion.objects.create(
            scorer=scorer,
            folder="" if objection else folder,
            labels_digest=lessons.digest,
            trained_on=len(lessons.training),
            held_out=len(lessons.held_out),
            verdict=f"Rejected: {objection}." if objection else "Promoted.",
            **figures,
        )


def _untaught(taught: list[str]) -> Callable[[str], bool]:
    """A test that a text neither is labelled nor holds a labelled phrase: those that do are meant to change."""
    labelled = {tuple(words(text)) for text in taught}

    def untaught(text: str) -> bool:
        found = tuple(words(text))
        runs = (found[at : at + length] for at in range(len(found)) for length in range(1, _LONGEST_PHRASE + 1))
        return found not in labelled and labelled.isdisjoint(runs)

    return untaught


def _remove_unpromoted() -> None:
    """Rejected weights, and any that a killed run left."""
    for folder in shared_files.listed(FOLDER) - set(ModelVersion.objects.values_list("folder", flat=True)):
        shared_files.remove(folder)
