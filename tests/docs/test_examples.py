"""The examples of the docs and of the OpenAPI schema run against `up --demo`."""

import os

import pytest
from django.conf import settings

from tests.mocks.server import Mock, Reply
from tests.support import manual, operations
from tests.support.installation import Installation

pytestmark = pytest.mark.skipif(bool(settings.DATABASE_URL), reason="the demo is always embedded")


@pytest.mark.slow
def test_every_example_works_on_the_demo(tmp_path, monkeypatch):
    wanted = os.environ.get("DOCS", "").split(",")
    pages = [page for page in manual.pages() if wanted == [""] or page.stem in wanted]
    assert any(map(manual.blocks, pages))
    with Installation(tmp_path / "home", hosted=False, CRYPTOSENT_DEMO="1") as demo:
        demo.serve("--demo")
        key = demo.run("create_key", "reader", "--scope", "admin").stdout.split()[-1]
        (tmp_path / "wallets.csv").write_text("date,value\n2024-03-05,41\n")
        demo.run("import_indicator", str(tmp_path / "wallets.csv"), "--name", "wallets")
        with demo.client(key) as client:
            responses = {} if "DOCS" in os.environ else dict(operations.send_examples(client, demo.url))
        failures = [f"{name}: {response.text}" for name, response in responses.items() if not response.is_success]
        if responses and not failures and "RECORD" in os.environ:
            operations.record(responses, demo.url)
        reader = manual.Reader(tmp_path, monkeypatch, url=demo.url, key=key, env=demo.env)
        failures += [failure for page in pages for failure in reader.failures(page)]
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)


def test_a_broken_example_is_noticed(tmp_path, monkeypatch):
    examples = [
        ("sh", 'curl "$URL/here"', True),
        ("console", "false", True),
        ("python", "import os; known = os.environ['KEY']", True),
        ("python", "assert known == 'k'", True),
        ("sh", 'curl "$URL/missing"', False),
        ("sh", 'echo "$(curl "$URL/missing" | cat)"', False),
        ("sh", 'curl "$URL/graphql"', False),
        ("graphql", "{ missing }", False),
        ("sh", "false\ntrue", False),
        ("python", "1 / 0", False),
    ]
    page = tmp_path / "page.md"
    page.write_text("".join(f"```{language}\n{code}\n```\n" for language, code, _ in examples))
    replies = {"/here": "fine", "/graphql": {"errors": [{"message": "No such field"}]}}
    with Mock(lambda request: replies.get(request.path, Reply(status=404))) as server:
        reader = manual.Reader(tmp_path, monkeypatch, url=server.url, key="k", env=dict(os.environ))
        failed = [failure.split("\n\n")[0].partition("\n")[2] for failure in reader.failures(page)]
    assert failed == [code for _, code, works in examples if not works]
