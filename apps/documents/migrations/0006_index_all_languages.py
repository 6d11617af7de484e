"""The word index now holds CJK text by character, and other words without their accents.

It is made anew, since FTS5 can only remove a document when told the codes that it was given.
"""

from typing import Any

from django.db import migrations

from apps.core import clock
from apps.documents import search
from apps.documents.records import full_text

EMPTY = {
    "sqlite": "INSERT INTO documents_words (documents_words) VALUES ('delete-all')",
    "postgresql": "TRUNCATE documents_words",
}


def index_again(apps: Any, schema_editor: Any) -> None:
    schema_editor.execute(EMPTY[schema_editor.connection.vendor])
    indexed = apps.get_model("documents", "Document")._base_manager.filter(erased_at=None, unindexed_at=None)
    rows = indexed.order_by("pk").values_list("pk", "published_at", "title", "text")
    last = 0
    while page := list(rows.filter(pk__gt=last)[:2000]):
        search.add([(pk, clock.epoch(published), full_text(title, text)) for pk, published, title, text in page])
        last = page[-1][0]


class Migration(migrations.Migration):
    dependencies = [("documents", "0005_erased_index")]
    operations = [migrations.RunPython(index_again, migrations.RunPython.noop)]
