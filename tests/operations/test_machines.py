"""Processes that share PostgreSQL and Redis, and no folder."""

import copy
import re

import httpx
import pytest

from tests.support.installation import eventually

pytestmark = [pytest.mark.hosted, pytest.mark.slow]

LABEL = "from tests.teaching.test_promotion import teach_slang; teach_slang()"
VERSIONS = "/admin/teaching/modelversion/"
HEADLINES = "published_at,title\n2024-03-05T09:00:00Z,Bitcoin soars to a record\n"


def on_another_machine(installation, home):
    other = copy.copy(installation)  # its processes are stopped with the first one's
    other.home, other.env = home, installation.env | {"CRYPTOSENT_HOME": str(home)}
    return other


def fine_tune_and_upload(url, password):
    with httpx.Client(base_url=url, trust_env=False, follow_redirects=True, timeout=60) as browser:

        def submit(page, action=None, files=None, **fields):
            fields["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
            return browser.post(action or page.url, data=fields, files=files)

        page = submit(browser.get(VERSIONS), username="admin", password=password)
        assert "Fine-tuning is due now" in submit(page, f"{VERSIONS}use/", fine_tune="1").text
        assert eventually(lambda: "Promoted." in browser.get(VERSIONS).text, 240)
        form = browser.get("/admin/uploads/upload/add/")
        preview = submit(form, files={"file": ("news.csv", HEADLINES)}, content="documents")
        assert "Bitcoin soars" in preview.text
        submit(preview, source="news", content="documents", **{"import": "1"})


def test_an_upload_a_fine_tuning_and_a_restore_reach_every_machine(installation, tmp_path):
    installation.env["CRYPTOSENT_SCORER"] = "rntn"
    web, worker, trainer = (on_another_machine(installation, tmp_path / name) for name in ("web", "worker", "trainer"))
    password, key = re.findall(r"(?:password|key): +(\S+)", installation.run("first_admin").stdout)
    installation.run("shell", "-c", LABEL)
    trainer.start("worker", "--queue", "train")
    worker.start("worker", "--queue", "default", "--processes", 1)
    web.serve(command="web")
    fine_tune_and_upload(web.url, password)

    def served(machine):
        day = {"coins": "BTC", "from": "2024-03-05", "to": "2024-03-06"}
        return machine.client(key).get("sentiment", params=day).json()["results"][0]["volume"]

    assert eventually(lambda: served(web), 60) == 1
    assert len(list((worker.home / "models/scorers").iterdir())) == 1
    assert eventually(lambda: not list(tmp_path.rglob("news.csv")), 30)

    web.run("backup", tmp_path / "backup.zip")
    installation.stop()
    restorer, new = (on_another_machine(installation, tmp_path / name) for name in ("restorer", "new"))
    restorer.run("restore", tmp_path / "backup.zip", "--replace")
    new.serve(command="web")
    assert served(new) == 1
    assert new.client(key).post("score", json={"texts": ["Bitcoin soars"]}).is_success
    assert len(list((new.home / "models/scorers").iterdir())) == 1
