from datetime import date

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.concepts import drafts as concept_drafts
from apps.concepts import updating
from apps.concepts.models import Concept
from apps.core.models import JobState
from apps.core.outbound import OutboundError
from apps.demo import track_record
from apps.documents.models import Document, Source
from apps.forecasts.models import Strategy
from apps.lexicon import versions
from apps.lexicon.changes import Change
from apps.lexicon_editor import drafts
from apps.markets import indicators, proposals
from apps.markets.models import Alias, Coin
from apps.sentiment.writing import publishing
from apps.teaching import labels
from tests.guards.odd import MARKUP
from tests.guards.surface import SAMPLES
from tests.support.documents import filler, publish, record
from tests.support.forecasts import market, store


@pytest.fixture(autouse=True)
def _no_way_out(monkeypatch):
    """Whatever address a generated value spells, nothing is looked up or contacted."""

    def refuse(*arguments):
        raise OutboundError("These tests contact no one.")

    monkeypatch.setattr("apps.core.outbound.guard.resolve", refuse)
    monkeypatch.setattr("apps.core.outbound.guard.dial", refuse)


@pytest.fixture
def furnished(_installed, admin_client, admin_user, api, settings, travel, tmp_path, monkeypatch):
    """Something for every page and reply to show, with markup and a formula wherever a user's text goes."""
    settings.HOME, settings.SCORER = tmp_path, "lexicon"
    (tmp_path / "locks").mkdir()
    travel("2024-02-05T08:00")
    admin_client.force_login(admin_user)
    Coin.objects.filter(symbol="BTC").update(name=MARKUP)
    Alias.objects.create(coin=Coin.objects.get(symbol="BTC"), text="bitcoin")
    proposals.propose({"ZRB": {"name": MARKUP[:100], "exchanges": [MARKUP]}})
    Coin.objects.exclude(symbol__in=["BTC", "ETH", "SOL"]).update(active=False)
    moods = ("BTC soars after a hack", "ETH crashes", "SOL zorvane rallies")
    fields = {"title": MARKUP, "url": f"javascript:{MARKUP}", "likes": 3}
    publish(
        *(
            record(f"{MARKUP} {mood} {filler(at + mood)}", at, id=MARKUP + at + mood, author=MARKUP + at, **fields)
            for at in ("2024-02-01T10:00", "2024-02-03T10:00", *(f"2024-02-05T0{hour}:00" for hour in range(6)))
            for mood in moods
        ),
        source=MARKUP,
    )
    Source.objects.update(credit=MARKUP, last_error=MARKUP, last_error_at="2024-02-05T00:00Z")
    JobState.objects.create(name="publish", error=MARKUP)
    labels.label_document(document_id=Document.objects.earliest("pk").pk, start=0, end=60, level=1, author=MARKUP)

    versions.publish_changes([Change("=1+1 zorvane", -3), Change("<3", 1)], author=MARKUP, reason=MARKUP)
    publishing.catch_up()
    drafts.stage(admin_user.pk, [Change("crashes", 2)])

    Concept.objects.exclude(slug="security").delete()
    Concept.objects.update(name=MARKUP, description=MARKUP)
    concept_drafts.file(Concept.objects.get(), {"zorvane": "positive"})
    concept_drafts.publish(Concept.objects.get(), author=MARKUP, note=MARKUP)
    updating.catch_up()

    store(market(400, coins=1), venue=MARKUP)
    indicators.store("fear_greed", None, [(date(2024, 2, 1), 40)], provider=MARKUP, credit=MARKUP)
    settings.DEMO = True
    track_record.replay(since=date(2024, 1, 31))
    settings.DEMO = False
    Strategy.objects.update(name=MARKUP)

    rule = api.post("alerts", {"kind": "source_down", "name": MARKUP, "sources": [MARKUP], "url": "http://bot.test/"})
    delivery = api.post(f"alerts/{rule['id']}/test", None)
    monkeypatch.setitem(SAMPLES, "id", rule["id"])
    monkeypatch.setitem(SAMPLES, "delivery", delivery["id"])

    file = SimpleUploadedFile("posts.csv", f"date\ttext\t{MARKUP}\n2024-01-01\t{MARKUP}\tx\n{MARKUP}\tx\tx\n".encode())
    assert admin_client.post("/admin/uploads/upload/add/", {"file": file, "content": "documents"}).status_code == 302
