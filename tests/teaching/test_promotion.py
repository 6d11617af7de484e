import io
from datetime import timedelta

import numpy as np
import pytest
from django.core.management import call_command

from apps.core import clock, jobs, processes
from apps.sentiment import editions
from apps.sentiment.writing import publishing
from apps.teaching import job, lessons, training, versions
from apps.teaching.labels import key_of
from apps.teaching.models import Label, ModelVersion
from apps.teaching.promotion import judge
from cryptosent.schedule import SCHEDULE
from ml.text.rntn.model import TreeModel
from ml.text.scorers import Prediction, Scorer
from tests.support.documents import publish, record

VERSIONS = "/admin/teaching/modelversion/"
COINS = ["Bitcoin", "Ether", "Solana", "Tron", "Monero", "Cardano", "Litecoin", "Polkadot", "Aave", "Sui"]
FORMS = ["{} is {}", "{} looks {} today", "So {1}, {0}", "{} has been {} all week", "{} will be {}", "I say {} is {}"]


def teach_slang():
    for word, level in [("toast", -2), ("cooking", 2)]:
        for text in (form.format(coin, word) for coin in COINS for form in FORMS):
            Label.objects.create(key=key_of(text), phrase=text, level=level)


class Knows(Scorer):
    """Gives each listed text its level, and is unsure of the rest."""

    def __init__(self, *labelled):
        self.levels = {text: level for pairs in labelled for text, level in pairs}

    def predict(self, passages):
        sure = np.eye(5) * 0.9 + 0.02
        known = self.levels
        return Prediction(np.array([sure[known[t] + 2] if t in known else [0.2] * 5 for t, _ in passages]))


NEW, KNOWN, OTHERS = ([(f"{name} {i}", 1) for i in range(20)] for name in ("new", "known", "other"))


@pytest.mark.parametrize(
    ("candidate", "objection"),
    [
        (Knows(NEW, KNOWN, OTHERS), ""),
        (Knows(KNOWN, OTHERS), "not clearly better"),
        (Knows(NEW[:7], [(text, 2) for text, _ in NEW[7:11]], KNOWN, OTHERS), "not clearly better"),
        (Knows(NEW, KNOWN[:10], OTHERS), "keeps only 90.0%"),
        (Knows(NEW, KNOWN, OTHERS[:15]), "keeps only 95.0%"),
    ],
)
def test_a_candidate_must_gain_and_not_forget(candidate, objection):
    shipped = Knows(KNOWN, OTHERS)
    others = [text for text, _ in OTHERS]
    found = judge(candidate=candidate, in_use=shipped, shipped=shipped, held_out=NEW, known=KNOWN, others=others)
    assert objection in found.objection
    assert bool(found.objection) == bool(objection)


def copy_shipped(scorer, base, texts, levels, rehearse, output):
    copy_shipped.texts, copy_shipped.rehearse = texts, rehearse
    TreeModel.load().save(output)


def test_a_model_that_learned_nothing_is_rejected_and_not_tried_again(db, monkeypatch, settings):
    started = []
    monkeypatch.setattr(processes, "run_command", lambda *arguments, timeout: started.append(arguments))
    monkeypatch.setattr(training, "import_string", lambda path: copy_shipped)
    job.teach()
    assert started == []
    teach_slang()
    job.teach()
    assert started == [("teach",)]

    assert "Rejected" in training.fine_tune("rntn")
    assert sorted(copy_shipped.texts) == sorted(label.phrase for label in Label.objects.all() if not label.held_out)
    assert (versions.folder_in_use("rntn"), list((settings.HOME / training.FOLDER).iterdir())) == ("", [])
    job.teach()
    assert len(started) == 1
    Label.objects.first().delete()
    job.teach()
    assert len(started) == 2


def test_the_schedule_fine_tunes_when_admin_says_or_on_request(transactional_db, admin_client, monkeypatch, travel):
    def run_command(*arguments, timeout):
        call_command(*arguments, stdout=io.StringIO())

    def runs_after(minutes):
        travel(clock.now() + timedelta(minutes=minutes))
        jobs.run(SCHEDULE["teach"])
        return ModelVersion.objects.count()

    monkeypatch.setattr(processes, "run_command", run_command)
    monkeypatch.setattr(training, "import_string", lambda path: copy_shipped)
    travel("2024-03-05T10:00")
    assert runs_after(0) == 0
    assert "Fine-tune now" not in admin_client.get(VERSIONS).text
    teach_slang()
    assert "Fine-tuning starts at 11:00 UTC" in admin_client.get(VERSIONS).text
    assert [runs_after(minutes) for minutes in (58, 3, 61)] == [0, 1, 1]

    Label.objects.first().delete()
    assert runs_after(1) == 1
    assert "Fine-tuning is due now" in admin_client.post(f"{VERSIONS}use/", {"fine_tune": ""}, follow=True).text
    assert runs_after(0) == 2


def test_documents_that_hold_a_taught_phrase_are_not_rehearsed(documents, monkeypatch):
    monkeypatch.setattr(training, "import_string", lambda path: copy_shipped)
    documents(*["They say Bitcoin is toast"] * 4, *["They say Bitcoin is fine"] * 4)
    teach_slang()
    training.fine_tune("rntn")
    assert {text.split()[4] for text in copy_shipped.rehearse} == {"fine"}


def test_a_scorer_without_weights_is_not_taught(db):
    assert "cannot be fine-tuned" in lessons.Lessons.current().obstacle("vader")


@pytest.mark.slow
def test_a_promotion_revises_history_and_can_be_undone(api, admin_client, travel, settings):
    def mean(**parameters):
        publishing.catch_up()
        query = {"coins": "XRP", "interval": "1d", "from": "2024-03-05", "to": "2024-03-06", **parameters}
        return api.get("sentiment", **query)["results"][0]["mean"]

    publish(record("XRP is toast"))
    before, then = mean(), clock.now().isoformat()
    travel(hours=2)
    teach_slang()
    assert training.fine_tune("rntn").endswith("Promoted.")
    after = mean()
    assert after < min(-0.7, before - 0.3)
    assert mean(as_of=then) == before
    assert "in use" in admin_client.get(VERSIONS).text

    admin_client.post(f"{VERSIONS}use/", {"shipped": "rntn"})
    assert mean() == before
    version = ModelVersion.objects.get()
    admin_client.post(f"{VERSIONS}use/", {"version": version.pk})
    assert (mean(), editions.describe().folder) == (after, version.folder)


def test_missing_weights_are_not_switched_to(admin_client, db):
    figures = dict.fromkeys(["loss_before", "loss_after", "accuracy_before", "accuracy_after", "retained"], 1)
    version = ModelVersion.objects.create(scorer="rntn", folder="gone", trained_on=1, held_out=1, **figures)
    assert "cannot be loaded" in admin_client.post(f"{VERSIONS}use/", {"version": version.pk}, follow=True).text
    assert versions.folder_in_use("rntn") == ""
