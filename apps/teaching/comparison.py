"""Every scorer on the same labelled texts."""

from collections.abc import Iterator, Sequence

from apps.sentiment import editions
from ml.text.evaluation import Evaluation, evaluate


def compare(scorers: Sequence[str], texts: list[str], labels: list[int]) -> Iterator[tuple[str, Evaluation]]:
    """Each scorer as it is served, overrides included; one that is fine-tuned, also with its shipped weights."""
    for edition in [editions.describe(name) for name in scorers or editions.scorer_paths()]:
        yield edition.scorer, evaluate(editions.reader_for(edition), texts, labels)
        if edition.folder:
            edition.folder = ""
            yield f"{edition.scorer} (shipped)", evaluate(editions.reader_for(edition), texts, labels)
