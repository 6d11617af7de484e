from datetime import timedelta
from urllib.parse import urljoin

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from apps.core import clock
from apps.dashboard import highlighting
from apps.dashboard.templatetags import figures
from apps.documents.models import Source
from apps.lexicon.seed import EDITORS
from apps.markets import indicators
from tests.support.documents import filler, publish, record

DRIVERS = "/coins/BTC/drivers/?period=2024-03-05"
PAGES = [
    "/",
    "/coins/btc/",
    "/coins/MARKET/?range=All",
    DRIVERS,
    "/?period=hour&sort=-mean",
    "/coins/BTC/?period=2024-W10&range=1y",
    "/version/",
    "/stories/",
    "/trending/",
    "/trending/brief/",
    "/search/",
    "/try/",
    "/sources/",
]


def test_every_page_needs_a_login(client, db):
    for path in [*PAGES, "/watch/", "/stories/1/", "/password/"]:
        assert client.get(path)["Location"].startswith("/login/?next=")


def test_lexicon_editors_get_no_dashboard_unless_they_are_more(client, db):
    user = User.objects.create_user("editor", is_staff=True)
    client.force_login(user)
    assert client.get("/").status_code == 200
    user.groups.add(Group.objects.get(name=EDITORS))
    assert {client.get(path).status_code for path in PAGES} == {403}
    user.user_permissions.add(Permission.objects.get(codename="view_source"))
    assert client.get("/").status_code == 200


def test_a_new_installation_says_what_to_do(admin_client):
    assert {admin_client.get(path).status_code for path in PAGES} == {200}
    assert "import_documents" in admin_client.get("/").text
    assert "first document that names it" in admin_client.get("/coins/BTC/").text
    assert "weeks before to compare with" in admin_client.get("/trending/").text


def test_old_history_is_shown_at_its_last_day_with_the_apis_figures(admin_client, api, week):
    reply = admin_client.get("/")
    assert "this shows 7 Mar 2024" in reply.text
    bitcoin = reply.context["tables"].page[0]
    assert (bitcoin["symbol"], bitcoin["price"], bitcoin["price_change"]) == ("BTC", 66_000, round(1 / 65, 6))

    rows = api.results("sentiment", coins="BTC", from_="2024-03-01", to="2024-03-08")
    earlier = admin_client.get("/?period=2024-03-05").context["tables"].page[0]
    assert (earlier["mean"], earlier["change"]) == (rows[4]["mean"], pytest.approx(rows[4]["mean"] - rows[3]["mean"]))
    assert admin_client.get("/?period=2024-03-03").context["market"].volume is None

    chart = admin_client.get("/coins/BTC/?range=30d").context["chart"]
    for name in ("mean", "volume", "close"):
        assert chart[name][-7:] == [row[name] for row in rows]
    news = api.results("sentiment", coins="BTC", from_="2024-03-01", to="2024-03-08", kinds="news")
    assert chart["kinds"]["news"]["mean"][-7:] == [row["mean"] for row in news]


def test_years_are_charted_by_week_and_lose_no_document(admin_client, week):
    publish(record("Bitcoin soars", "2020-01-01"))
    chart = admin_client.get("/coins/BTC/?range=All").context["chart"]
    assert (chart["step"], sum(filter(None, chart["volume"])), chart["close"][-1]) == (7 * clock.DAY, 13, 66_000)


def test_the_number_of_queries_does_not_grow_with_documents(admin_client, week):
    def counts():
        for path in PAGES:
            with CaptureQueriesContext(connection) as queries:
                assert admin_client.get(path).status_code == 200
            yield path, len(queries)

    # Enough for a second page of results, which are then counted.
    publish(*(record(f"Solana soars {filler(100 + n)}", "2024-03-04T11:00") for n in range(1, 4)))
    before = dict(counts())
    publish(*(record(f"Bitcoin soars {filler(n)}", f"2024-03-0{4 + n % 4}T11:00") for n in range(40)))
    assert [path for path, count in counts() if count > before[path]] == []


def test_texts_and_links_stay_text(admin_client):
    publish(record("Bitcoin soars <img src=x>", title="<b>Great</b>", url="javascript:void(0)"), source="<i>odd</i>")
    pages = [admin_client.get(path) for path in ("/search/", DRIVERS, "/sources/")]
    pages.append(admin_client.post("/try/", {"text": "Bitcoin soars <img src=x>"}))
    for page in pages:
        assert "&lt;" in page.text
        assert not any(markup in page.text for markup in ("<img src=x", "<b>Great", "<i>odd", "javascript:"))
    assert ">soars</mark>" in pages[0].text


def test_erased_and_unshared_text_is_on_no_page(admin_client, api):
    publish(record("Bitcoin was hacked"))
    publish(record("Bitcoin crashes"), source="private")
    assert all(word in admin_client.get(DRIVERS).text for word in ("hacked", "crashes"))
    Source.objects.filter(name="private").update(share_text=False)
    api.call("DELETE", f"documents/{api.results('documents', q='hacked')[0]['id']}")
    for path in (DRIVERS, "/search/"):
        page = admin_client.get(path)
        assert "hacked" not in page.text and "crashes" not in page.text
        assert "was erased" in page.text and "does not allow" in page.text
        assert "no-store" in page["Cache-Control"]


def test_fear_and_greed_has_its_credit(admin_client):
    indicators.store("fear_greed", None, [(clock.now().date(), 71)], provider="test", credit="Index by Its Maker")
    assert "Index by Its Maker" in admin_client.get("/").text.partition("Fear &amp; Greed")[2][:200]


def test_sources_in_trouble_come_first(admin_client):
    Source.objects.all().delete()
    now, earlier = clock.now(), clock.now() - timedelta(hours=1)
    for state, fields in {
        "ok": {"last_success_at": now, "last_error_at": earlier},
        "failing": {"failures": 1, "last_error_at": now, "last_error": "HTTP 503"},
        "overdue": {"next_poll_at": earlier},
        "starting": {},
        "off": {"enabled": False},
    }.items():
        Source.objects.create(name=state, collector="feed", **fields)
    reply = admin_client.get("/sources/")
    expected = [(state, state) for state in ("failing", "overdue", "ok", "starting", "off")]
    assert [(row["name"], row["health"].label) for row in reply.context["sources"]] == expected
    assert "HTTP 503" in reply.text
    assert "1 failing" in admin_client.get("/").text


def test_sources_that_offline_mode_holds_back_are_not_called_failing(admin_client, settings):
    Source.objects.all().delete()
    error = "No exchange could be read. kraken: Offline mode allows loopback only."
    Source.objects.create(name="held", collector="feed", failures=1, last_error=error)
    assert "1 offline" in admin_client.get("/").text
    assert error in admin_client.get("/sources/").text
    settings.OFFLINE = False
    assert "1 failing" in admin_client.get("/").text


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/coins/NOPE/", 404, "Unknown coin"),
        ("/coins/BTC/?range=2y", 400, "The range must be"),
        ("/?period=soon", 400, "ISO 8601"),
        ("/?sort=luck", 400, "valid choice"),
        ("/stories/7/", 404, "no such story"),
        ("/search/?coin=bitcoin", 400, "BTC"),
        ("/search/?start=2024-03-06&end=2024-03-05", 400, "must not be later"),
        ("/search/?cursor=x", 400, "not a cursor"),
    ],
)
def test_bad_addresses_are_explained(admin_client, path, status, message):
    reply = admin_client.get(path)
    assert reply.status_code == status
    assert message in reply.text
    assert 'href="/stories/"' in reply.text


@pytest.mark.parametrize("scorer", ["lexicon", "vader", "neural"])
def test_marked_words_and_scores_follow_the_coin(admin_client, settings, scorer):
    settings.SCORER = scorer
    publish(record("Solana wins great praise while Bitcoin suffers a terrible crash"))

    def strongest(reply):
        marks = [piece for piece in reply.context["card"]["body"] if piece.weight]
        return max(marks, key=lambda piece: abs(piece.weight)).text

    for coin, words in {"BTC": "suffers terrible crash", "SOL": "wins great praise"}.items():
        found = admin_client.get(f"/search/?coin={coin}")
        assert strongest(found) in words
        assert (found.context["card"]["score"] > 0) == (coin == "SOL")
        assert strongest(admin_client.get(f"/coins/{coin}/drivers/?period=2024-03-05")) in words


def test_the_side_that_tells_what_happened_comes_first(admin_client, week):
    for day, first in {"2024-03-05": "Lowered it", "2024-03-06": "Raised it"}.items():
        assert admin_client.get(f"/coins/BTC/drivers/?period={day}").context["sides"][0]["title"] == first


def test_search_counts_and_pages_both_ways(admin_client, monkeypatch):
    publish(*(record(f"Bitcoin soars {filler(n)}", f"2024-03-05T10:{n:02}") for n in range(60)))

    def follow(reply, rel):
        return admin_client.get(
            urljoin("/search/", LexborHTMLParser(reply.text).css_first(f"[rel={rel}]").attrs["href"])
        )

    def ids(reply):
        return [card["id"] for card in reply.context["cards"]]

    first = admin_client.get("/search/?q=soars&coin=btc&period=2024-03-05")
    second = follow(first, "next")
    third = follow(second, "next")
    assert all("60 documents" in reply.text for reply in (first, third))
    assert len({*ids(first), *ids(second), *ids(third)}) == 60
    assert (ids(follow(third, "prev")), ids(follow(second, "prev"))) == (ids(second), ids(first))
    assert 'href="/coins/BTC/?period=2024-03-05">← Back to BTC' in third.text
    monkeypatch.setattr("apps.dashboard.views.texts._MOST_COUNTED", 40)
    assert "At least 40 documents" in admin_client.get("/search/").text


@given(st.text(max_size=30), st.lists(st.tuples(st.integers(0, 30), st.integers(1, 6))))
def test_marking_keeps_the_text_whole(text, spans):
    terms = [{"start": start, "end": start + length, "weight": 1} for start, length in spans]
    assert "".join(piece.text for piece in highlighting.pieces(text, terms)) == text


def test_figures():
    assert list(map(figures.dollars, (64_012.4, 3.14159, 0.00001234, None))) == [
        "$64,012",
        "$3.142",
        "$0.00001234",
        "–",
    ]
    assert list(map(figures.signed, (0.256, -0.256, -0.001, None))) == ["+0.26", "−0.26", "0.00", "–"]
