import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from apps.dashboard.templatetags import figures
from apps.stories.models import Report
from tests.support.documents import filler, publish, record

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)

PAINTED = """canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"""
OVERLAPPING = """cells => {
    const boxes = cells.filter((cell) => cell.offsetParent).map((cell) => {
        const range = new Range();
        range.selectNodeContents(cell);
        return range.getBoundingClientRect();
    });
    const edge = cells[0].closest("table").getBoundingClientRect().right;
    return boxes.filter((box, at) => box.right > (boxes[at + 1]?.left ?? edge)).length;
}"""


def click_bucket(page, at, *, of):
    pane = page.locator(".u-over").nth(1)
    pane.click(position={"x": pane.bounding_box()["width"] * (at + 0.5) / of, "y": 20})


def test_logging_in_watching_and_following_a_coin_to_its_documents(page, week):
    page.context.clear_cookies()
    page.goto("/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("password")
    page.keyboard.press("Enter")
    expect(page.get_by_role("table", name="Screener")).to_contain_text("SOL")
    expect(page.get_by_role("button", pressed=True)).to_have_count(0)
    page.get_by_role("button", name="Watch SOL").click()
    expect(page.get_by_role("table", name="Watchlist")).to_contain_text("SOL")
    expect(page.get_by_role("table", name="Screener")).not_to_contain_text("SOL")

    page.get_by_role("link", name="BTC Bitcoin").click()
    drivers = page.get_by_role("region", name="Drivers")
    expect(drivers).to_contain_text("7 Mar 2024")
    assert [canvas.evaluate(PAINTED) for canvas in page.locator("canvas").all()] == [True] * 3
    click_bucket(page, 27, of=30)
    expect(drivers).to_contain_text("5 Mar 2024")
    expect(drivers.locator("mark.down").first).to_have_text("crashes")
    page.reload()
    expect(drivers).to_contain_text("5 Mar 2024")
    drivers.get_by_role("link", name="All its documents").click()
    expect(page.get_by_role("article")).to_have_count(2)

    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("heading", name="Log in")).to_be_visible()


def test_by_keyboard_alone(page, week):
    page.goto("/coins/BTC/")
    chart = page.get_by_role("slider")
    for _ in range(40):
        page.keyboard.press("Tab")
        if chart.evaluate("chart => chart === document.activeElement"):
            break
    for key in ("ArrowLeft", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("region", name="Drivers")).to_contain_text("5 Mar 2024")
    for key in ("ArrowLeft", "ArrowLeft"):
        page.keyboard.press(key)
    expect(chart).to_have_attribute("aria-valuetext", "3 Mar 2024, Close $62,000, Sentiment –, Documents no source")

    page.keyboard.press("/")
    page.keyboard.type("solana rallies\n")
    expect(page.get_by_role("article")).to_have_count(2)

    page.goto("/try/")
    expect(page.get_by_role("textbox")).to_be_focused()
    page.keyboard.type("🚀 Solana soars while Bitcoin crashes")
    page.keyboard.press("Control+Enter")
    expect(page.locator("mark.up").last).to_have_text("soars")
    expect(page.get_by_role("region", name="Result")).to_contain_text("BTC −")


def test_a_chosen_point_drives_the_page_and_survives_zooming_and_links(page, api, week):
    (bad_day,) = api.results("sentiment", coins="BTC", from_="2024-03-05", to="2024-03-06")
    tile, mean = page.locator(".tile").first, figures.signed(bad_day["mean"])
    page.goto("/coins/BTC/?period=2024-03-07")
    click_bucket(page, 27, of=30)
    expect(tile).to_contain_text(f"{mean} 5 Mar 2024")
    expect(page.locator(".readout")).to_contain_text(f"Sentiment {mean}")
    expect(page.locator(".tile").nth(2)).to_contain_text("$64,000")
    expect(page.get_by_role("heading", level=1)).to_contain_text("5 Mar 2024")

    page.get_by_role("link", name="48h").click()
    expect(page.get_by_role("link", name="48h")).to_have_attribute("aria-current", "true")
    expect(tile).to_contain_text(f"{mean} 5 Mar 2024")
    for link in ("Trending", "Sources", "Stories", "Market"):
        page.get_by_role("navigation", name="Pages").get_by_role("link", name=link).click()
        expect(page.get_by_role("heading", level=1)).to_contain_text(link)
    expect(page.get_by_role("heading", level=1)).to_contain_text("5 Mar 2024")
    expect(page.get_by_role("row", name="BTC")).to_contain_text(mean)


def test_the_chosen_point_does_not_look_like_a_gap(page, week):
    third_of_march = """canvas => {
        const over = canvas.parentElement.querySelector(".u-over");
        const left = over.offsetLeft + over.offsetWidth * 25.3 / 30;
        const { data } = canvas.getContext("2d").getImageData(left, over.offsetTop + 3, 8, over.offsetHeight - 6);
        const [red, , blue, alpha] = [0, 1, 2, 3].map((part) => data.filter((_, at) => at % 4 === part));
        const painted = alpha.filter(Boolean).length / alpha.length;
        return { isHatched: painted > 0.12 && painted < 1, isAmber: red.some((one, at) => one > blue[at] + 50) };
    }"""
    page.goto("/coins/BTC/?period=2024-03-07")
    volume = page.locator("canvas").last
    assert volume.evaluate(third_of_march) == {"isHatched": True, "isAmber": False}
    click_bucket(page, 25, of=30)
    expect(page.get_by_role("heading", level=1)).to_contain_text("3 Mar")
    assert volume.evaluate(third_of_march) == {"isHatched": False, "isAmber": True}


def test_the_front_page_follows_the_news_and_leads_to_a_story(page, hack):
    page.clock.install()
    page.goto("/")
    page.evaluate("() => window.notReloaded = true")
    hack("-3h")
    page.clock.fast_forward(3000)
    expect(page.get_by_role("region", name="Top stories")).to_contain_text("3 reports, 3 sources")
    expect(page.get_by_role("table", name="Screener")).to_contain_text("Zorvane")
    expect(page.get_by_text("No documents yet")).to_have_count(0)
    assert page.evaluate("() => window.notReloaded")

    page.route("**/version/", lambda route: route.abort())
    expect(page.get_by_role("status")).to_have_text("Not connected")
    page.unroute("**/version/")
    page.clock.fast_forward(3000)
    expect(page.get_by_role("status")).to_have_text("Live")

    page.get_by_role("link", name="BTC Bitcoin").click()
    page.get_by_role("link", name="Story: Bitcoin bridge Zorvane").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Zorvane hacked")
    expect(page.get_by_role("article")).to_have_count(3)
    assert page.locator("canvas").evaluate(PAINTED)


def test_tabs_left_over_from_an_ended_session(page, week):
    def log_in(tab):
        tab.get_by_label("Username").fill("admin")
        tab.get_by_label("Password").fill("password")
        tab.keyboard.press("Enter")

    other = page.context.new_page()
    for tab in (page, other):
        tab.goto("/coins/BTC/?period=2024-03-05")
        expect(tab.get_by_role("region", name="Drivers")).to_contain_text("What moved")
    Session.objects.all().delete()
    page.get_by_role("button", name="Watch BTC").click()
    log_in(page)
    expect(page.get_by_role("heading", level=1)).to_contain_text("Bitcoin BTC · 5 Mar 2024")

    other.get_by_role("button", name="Log out").click()
    expect(other.get_by_role("heading", name="Log in")).to_be_visible()
    assert not Session.objects.exists()


def test_every_page_fits_a_phone_in_the_dark(page, week, hack):
    story = "Cardano zorvane " + "x" * 150
    publish(*(record(f"{story} {filler(n)}", "2024-03-07T12:00", author=str(n)) for n in range(6)))
    hack("2024-03-07T09:00")
    page.set_viewport_size({"width": 320, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.goto("/?sort=-mean")
    assert page.locator("thead th:not(.forecast)").evaluate_all(OVERLAPPING) == 0
    for path, text in {
        "/": "zorvane",
        "/coins/MARKET/": "What moved",
        "/coins/BTC/?range=48h": "What moved",
        "/stories/": "Zorvane hacked",
        f"/stories/{Report.objects.latest('published_at').story}/": story,
        "/password/": "Change it",
        "/trending/": "zorvane",
        "/search/": story,
        "/try/": "Score it",
        "/sources/": "imported",
    }.items():
        page.goto(path)
        expect(page.get_by_role("main")).to_contain_text(text)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 320, path
    page.goto("/trending/")
    assert page.get_by_role("link", name="zorvane", exact=True).evaluate("word => word.getClientRects().length") == 1
    expect(page.locator("body")).to_have_css("background-color", "rgb(13, 16, 26)")


def test_a_part_that_fails_to_load_can_be_tried_again(page, week):
    page.route("**/drivers/*", lambda route: route.abort(), times=1)
    page.goto("/coins/BTC/")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("region", name="Drivers")).to_contain_text("What moved")
