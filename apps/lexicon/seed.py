from django.contrib.auth.models import Group, Permission

from apps.lexicon.models import LexiconVersion

EDITORS = "Lexicon editors"


def seed() -> None:
    LexiconVersion.objects.create(number=1, reason="The lexicon as shipped")
    editors = Group.objects.get_or_create(name=EDITORS)[0]
    editors.permissions.add(*Permission.objects.filter(content_type__app_label="lexicon"))
