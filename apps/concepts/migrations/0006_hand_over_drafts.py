"""A concept's shared draft held all its words. What it had changed goes to the concept's last editor."""

from typing import Any

from django.db import migrations


def hand_over(apps: Any, schema_editor: Any) -> None:
    users = apps.get_model("auth", "User").objects.order_by("-is_superuser", "pk").values_list("username", flat=True)
    for concept in apps.get_model("concepts", "Concept").objects.all():
        versions = concept.versions.order_by("-number")
        newest = versions.values("positive", "negative", "irrelevant").first() or {}
        published = {term: side for side, terms in newest.items() for term in terms}
        drafted = dict(concept.draft.order_by("pk").values_list("term", "side"))
        editor = versions.filter(author__in=list(users)).values_list("author", flat=True).first() or users.first() or ""
        concept.draft.all().delete()
        for term in published | drafted:
            side, seen = drafted.get(term, ""), published.get(term, "")
            if side != seen:
                concept.draft.create(editor=editor, term=term, side=side, seen=seen)


class Migration(migrations.Migration):
    dependencies = [("concepts", "0005_own_drafts"), ("auth", "0001_initial")]

    operations = [migrations.RunPython(hand_over)]
