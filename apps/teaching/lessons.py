"""The labels as a scorer would be taught them, and whether there is anything new to teach."""

from dataclasses import dataclass

import orjson
from xxhash import xxh3_128_hexdigest

from apps.teaching.models import Label, ModelVersion

TRAINERS = {
    "neural": "ml.train.text.finetune.finetune",
    "lstm": "ml.train.text.finetune.finetune",
    "rntn": "ml.train.rntn.finetune.finetune",
}
FEWEST_TRAINED, FEWEST_HELD_OUT = 30, 10
MOST_LABELS = 20_000


@dataclass(frozen=True)
class Lessons:
    training: list[Label]
    held_out: list[Label]

    @classmethod
    def current(cls) -> "Lessons":
        """Only keys and levels are loaded; `with_text` fetches the rest."""
        labels = Label.objects.readable().exclude(level=None).select_related(None).only("key", "level")
        newest = list(labels.order_by("-pk")[:MOST_LABELS])
        return cls([label for label in newest if not label.held_out], [label for label in newest if label.held_out])

    @property
    def digest(self) -> str:
        pairs = sorted((label.key, label.level) for label in self.training + self.held_out)
        return xxh3_128_hexdigest(orjson.dumps(pairs))

    def obstacle(self, scorer: str) -> str:
        """Why fine-tuning would be pointless now; empty if it would not."""
        if scorer not in TRAINERS:
            return f"The {scorer} scorer cannot be fine-tuned; these can: {', '.join(TRAINERS)}."
        if len(self.training) < FEWEST_TRAINED or len(self.held_out) < FEWEST_HELD_OUT:
            return (
                f"Fine-tuning needs {FEWEST_TRAINED} labels to train on and {FEWEST_HELD_OUT} held out. "
                f"There are {len(self.training)} and {len(self.held_out)}."
            )
        if ModelVersion.objects.filter(scorer=scorer).values_list("labels_digest", flat=True).last() == self.digest:
            return "The labels have not changed since the last fine-tuning."
        return ""


def with_text(labels: list[Label]) -> list[tuple[str, int]]:
    whole = Label.objects.readable().filter(pk__in=[label.pk for label in labels]).order_by("pk")
    return [(label.text, label.level) for label in whole.iterator(200)]
