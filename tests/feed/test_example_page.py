import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import httpx
import pytest
from playwright.sync_api import expect

from tests.feed.test_live import post
from tests.feed.test_stories import HACK, OTHER_HACK
from tests.support.installation import ROOT, Installation, eventually

pytestmark = [pytest.mark.browser, pytest.mark.slow]


@pytest.fixture
def origin():
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=ROOT / "examples")) as files:
        threading.Thread(target=files.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{files.server_port}"
        files.shutdown()


def test_the_page_follows_a_story_and_misses_nothing_while_its_server_is_down(browser, origin, tmp_path):
    expect.set_options(timeout=60_000)
    with (
        Installation(tmp_path / "home", hosted=False, CRYPTOSENT_CORS_ORIGINS=origin) as service,
        browser.new_context(viewport={"width": 390, "height": 700}) as context,
    ):
        service.serve()
        writer = service.client()
        watched = service.serve(command="web")
        page = context.new_page()
        asked = []
        page.on("request", lambda request: asked.append(httpx.URL(request.url).path))
        page.goto(f"{origin}/watchlist.html")
        page.get_by_label("Server").fill(service.url)
        page.get_by_label("Key").fill(writer.post("keys", json={"name": "page"}).json()["key"])
        page.get_by_role("button").click()
        expect(page.get_by_role("status")).to_have_text("Live")

        for title in HACK[:2]:
            post(writer, title + " <b>")
        expect(page.locator("li")).to_contain_text([HACK[0] + " <b>"])
        expect(page.locator("tr", has_text="SOL").locator("td").nth(2)).to_have_text("2")

        watched.terminate()
        assert watched.wait(30) == 0
        expect(page.get_by_role("status")).to_have_text("Reconnecting")
        for title in (HACK[2], *OTHER_HACK):
            post(writer, title)
        eventually(lambda: sum(row["documents"] for row in writer.get("stories").json()["results"]) == 5)
        service.serve(command="web", port=httpx.URL(service.url).port)
        expect(page.locator("li", has_text="Zorvex")).to_contain_text("reports: 3")
        expect(page.locator("li", has_text="Quillmark")).to_contain_text("reports: 2")
        assert asked.count("/api/v1/stories") == 1
        page.screenshot(path=tmp_path / "watchlist.png")
