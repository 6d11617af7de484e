from importlib import import_module

from django.apps import apps

from apps.collectors.defaults import BY_RELEASE, default_sources
from apps.core import setup
from apps.core.models import SetupStep
from apps.documents.models import Source

migration = import_module("apps.collectors.migrations.0002_more_default_sources")


def names():
    return set(Source.objects.values_list("name", flat=True))


def test_an_upgrade_adds_the_new_sources_once_and_revives_none(make_api):
    Source.objects.filter(name__in=[new.name for new in BY_RELEASE["0.2"]()]).delete()
    SetupStep.objects.filter(name__startswith="sources of").delete()
    SetupStep.objects.filter(name__startswith="seeded:collectors").update(name="seeded:collectors")
    Source.objects.filter(name="Decrypt").delete()
    Source.objects.create(name="My ForkLog", collector="feed", config={"url": "https://forklog.com/feed"})
    Source.objects.create(name="DVOL")
    document = {"text": "Bitcoin", "published_at": "2025-01-01"}
    make_api("write").post("documents", {"source": "Funding rates", "documents": [document]})

    migration.seed_again(apps, None)
    setup.seed()
    assert {new.name for new in default_sources()} - names() == {"Decrypt", "ForkLog (Russian)"}
    assert [Source.objects.get(name=name).collector for name in ("DVOL", "Funding rates")] == ["", "funding"]
    Source.objects.filter(name="Kraken blog").delete()
    SetupStep.objects.filter(name__startswith="seeded:collectors").delete()  # A later release has another version.
    setup.seed()
    assert names().isdisjoint(["Decrypt", "Kraken blog"])
