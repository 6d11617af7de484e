"""Makes the installation in 0.1.0/ and records its replies: `python -m tests.release.make CHECKOUT`.

CHECKOUT holds commit f9aaedf. All texts and prices are invented here, and the secrets guard nothing.
"""

import csv
import json
import random
import shutil
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

from tests.mocks.server import TOPICS, Mock
from tests.release.replay import ask, set_clock, unpack_folder
from tests.support.installation import Installation

OUTPUT = Path(__file__).with_name("0.1.0")
FIRST_LIVE_DAY = date(2025, 3, 10)
# Each falls after one day's work, and NOW after all of it.
MONDAY, TUESDAY, WEDNESDAY = (f"2025-03-{day}T18:00:00Z" for day in (10, 11, 12))
NOW = "2025-03-13T02:00:00Z"

NEWS = [
    "soars to a record as demand grows",
    "rallies after a strong week of inflows",
    "crashes as holders panic",
    "slumps after hackers drain an exchange",
    "trades flat before the options expiry",
    "network suffers an outage and long downtime",
    "faces a lawsuit from regulators",
]
POSTS = [
    {"id": id, "published_at": f"2025-03-10T{clock}:00Z", "kind": kind, "author": author, "text": text, **more}
    for id, clock, kind, author, text, more in [
        ("1", "08:05", "forum", "a", "Bitcoin is toast", {"likes": 3}),
        ("2", "08:20", "forum", "a", "Bitcoin looks zorblat this morning", {"likes": 40, "comments": 2}),
        ("3", "08:40", "twitter", "b", "$ETH to the moon 🚀 what a rally", {"reposts": 7}),
        ("4", "09:10", "reddit", "c", "Solana soars while Bitcoin slumps", {"upvote_ratio": 0.9}),
        ("5", "09:15", "reddit", "d", "Solana soars while Bitcoin slumps!", {}),
        ("6", "09:30", "twitter", "e", "FREE Bitcoin giveaway! Send 1 BTC and get 2 back, click the link now", {}),
        ("7", "09:45", "forum", "f", "El precio de Bitcoin sube con fuerza y los inversores están muy contentos", {}),
        ("8", "10:00", "forum", "g", "I regret telling the café that my Bitcoin was stolen", {}),
        ("9", "10:10", "forum", "h", "Quillmark gains after its upgrade", {"url": "https://forum.example/9"}),
    ]
]
LATE = {"id": "10", "published_at": "2025-03-10T08:50:00Z", "title": "Bitcoin miners report a great quarter"}
PENDING = {"id": "11", "published_at": "2025-03-13T00:10:00Z", "title": "Bitcoin surges in the overnight session"}
SEARCHES = ["zorblat", "🚀", '"solana soars"', "outage downtime", "regret", "overnight"]
FEED = """<?xml version="1.0"?><rss version="2.0"><channel><title>Wire</title>
<item><guid>a</guid><link>https://wire.example/a</link><pubDate>Mon, 10 Mar 2025 07:30:00 GMT</pubDate>
<title>Ethereum fees fall after an upgrade</title><description>Users &amp; builders welcome it.</description></item>
<item><guid>b</guid><link>https://wire.example/b</link><pubDate>Mon, 10 Mar 2025 11:00:00 GMT</pubDate>
<title>Bitcoin wallet outage locks out customers</title><description>The downtime lasted hours.</description></item>
</channel></rss>"""

# What only admin can do is done in the release's shell, on the release's own modules.
SET_UP = """
from apps.concepts import drafts
from apps.concepts.models import Concept
from apps.documents.collectors.registry import source_defaults
from apps.documents.models import Source
from apps.forecasts.models import Strategy
from apps.markets.models import Coin

Coin.objects.create(symbol="QLMK", name="Quillmark")
Source.objects.create(name="Wire", config={"url": %r}, **source_defaults("feed"))
Strategy.objects.create(name="Eager", coin=Coin.objects.get(symbol="BTC"), buy_above=0.1, sell_below=0.05)
concept = Concept.objects.create(slug="outages", name="Outages")
drafts.file(concept, {"outage": "positive", "downtime": "positive", "weather": "irrelevant"})
drafts.publish(concept, author="admin")
"""
LABEL = """
from apps.sentiment.teaching.labels import key_of
from apps.sentiment.teaching.models import Label

for coin in "Bitcoin Ether Solana Tron Monero Cardano Litecoin Polkadot Aave Sui".split():
    for form in ["{} is {}", "{} looks {} today", "{} has been {} all week", "{} will be {}", "I say {} is {}"]:
        for word, level in [("toast", -2), ("cooking", 2)]:
            text = form.format(coin, word)
            Label.objects.create(key=key_of(text), phrase=text, level=level, author="admin")
"""


class Release(Installation):
    def __init__(self, checkout, home):
        super().__init__(home, hosted=False, PYTHONPATH=str(checkout), PYTHONDONTWRITEBYTECODE="1")
        self.checkout = checkout

    def _command(self, arguments):
        print(arguments[0], file=sys.stderr)
        return [sys.executable, str(self.checkout / "manage.py"), *map(str, arguments)]

    @contextmanager
    def api(self, key):
        self.serve(command="web")
        yield self.client(key)
        self.stop()

    def publish(self):
        for job in ("score", "publish", "concepts"):
            self.run("run_job", job)

    def import_rows(self, command, rows, *options):
        self.run(command, write_csv(self.home.parent / "rows.csv", rows), *options)


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return path


def days(first, end):
    return [FIRST_LIVE_DAY + timedelta(offset) for offset in range(first, end)]


def headlines():
    """Over 90 days of them, which makes sentiment an input of the forecaster."""
    chance = random.Random(0)
    return [
        {
            "published_at": f"{day}T{chance.randrange(24):02}:00:00Z",
            "title": f"{coin} {chance.choice(NEWS)}: {' '.join(chance.sample(TOPICS.split(), 4))}",
        }
        for day in days(-130, 0)
        for coin in ["Bitcoin", *["Ethereum"] * (day.day % 3 == 0)]
    ]


def candles(price):
    """A random walk whose last three days are the live ones."""
    chance, rows = random.Random(price), []
    for day in days(-220, 3):
        opened, price = price, round(price * chance.lognormvariate(0, 0.02), 2)
        high, low = round(max(opened, price) * 1.01, 2), round(min(opened, price) * 0.99, 2)
        volume = chance.randrange(500, 900)
        rows.append({"date": day, "open": opened, "high": high, "low": low, "close": price, "volume": volume})
    return rows


def post(client, *documents):
    return ask(client, {"path": "documents", "body": {"source": "posts", "documents": documents}})


def edit_lexicon(client, reason, *changes):
    ask(client, {"path": "lexicon/versions", "body": {"changes": changes, "reason": reason}})


def live(release, feed, receiver):
    """Four days of use. Returns the key and the alert's secret."""
    prices, chance = {"BTC": candles(60_000), "ETH": candles(2_500)}, random.Random(1)

    def import_prices(part):
        for coin, rows in prices.items():
            release.import_rows("import_prices", rows[part], "--coin", coin, "--interval", "1d")

    set_clock(release, "2025-03-10T12:00Z")
    key = release.run("create_key", "mine", "--scope", "admin").stdout.split()[-1]
    release.run("shell", "-c", SET_UP % feed.url)
    import_prices(slice(-3))
    counts = [{"date": day, "value": chance.randrange(300_000, 400_000)} for day in days(-220, 0)]
    release.import_rows("import_indicator", counts, "--name", "tx_count", "--coin", "BTC")
    release.run("import_documents", write_csv(OUTPUT / "headlines.csv", headlines()), "--kind", "news")
    release.run("collect", "Wire")
    with release.api(key) as client:
        post(client, *POSTS)
        rule = {"kind": "forecast", "name": "Daily", "coins": ["BTC"], "url": receiver.url}
        secret = ask(client, {"path": "alerts", "body": rule})["secret"]
    release.publish()

    # Monday's buckets are closed, and a late document, fresh likes and a lexicon version revise them.
    set_clock(release, "2025-03-11T12:00Z")
    import_prices(slice(-3, -2))
    with release.api(key) as client:
        post(client, LATE, POSTS[0] | {"likes": 90})
        edit_lexicon(client, "Slang", {"term": "zorblat", "valence": 3}, {"term": "options expiry", "valence": -2})
    release.publish()
    release.run("train")
    release.run("forecast")

    # A corrected candle, an erasure, another lexicon version and a taught scorer revise them again.
    set_clock(release, "2025-03-12T12:00Z")
    prices["BTC"][-3]["close"] += 25
    import_prices(slice(-3, -1))
    with release.api(key) as client:
        client.delete(f"documents/{client.get('documents?q=regret').json()['results'][0]['id']}").raise_for_status()
        edit_lexicon(client, "Only for Bitcoin", {"term": "zorblat", "valence": -3, "coin": "BTC"})
    release.run("shell", "-c", LABEL)
    verdict = release.run("teach").stdout
    assert "Promoted" in verdict, verdict
    release.publish()
    for command in (["run_job", "alerts"], ["forecast"], ["run_job", "alerts"], ["run_job", "webhooks"]):
        release.run(*command)
    assert receiver.requests

    # The service stops with a forecast due, and a parcel scored but not published.
    set_clock(release, "2025-03-13T00:20Z")
    import_prices(slice(-1, None))
    with release.api(key) as client:
        post(client, PENDING)
    release.run("run_job", "score")
    return key, secret


def graphql(query):
    return {"path": "/graphql", "body": {"query": query}}


def requests():
    """By what later work may do to their replies: nothing to `history`, while `latest` holds until the next batch."""
    week, hours = "from=2025-03-06&to=2025-03-13", "interval=1h&from=2025-03-10T07:00&to=2025-03-10T12:00"
    period = 'from: "2025-03-08", to: "2025-03-13"'
    bucket = """start end status volume rawVolume positive neutral negative mean weighted zscore dominance close
        coverage availableAt usableAt backfilled scorer lexiconVersion"""

    def series(arguments):
        fields = " ".join(bucket.split())
        return graphql(f'{{ coin(symbol: "BTC") {{ sentiment({period}{arguments}) {{ {fields} }} }} }}')

    history = [
        f"sentiment?coins=BTC,MARKET&from=2025-03-06&to=2025-03-10&as_of={MONDAY}",
        f"sentiment?coins=BTC,ETH,MARKET&from=2025-03-06&to=2025-03-11&as_of={TUESDAY}",
        f"sentiment?coins=BTC,ETH,MARKET&from=2025-03-06&to=2025-03-12&as_of={WEDNESDAY}",
        *(f"sentiment?coins=BTC&{hours}&as_of={moment}" for moment in (MONDAY, TUESDAY, WEDNESDAY)),
        f"sentiment?coins=BTC&{week}&vintage=first",
        f"sentiment?coins=BTC&{hours}&vintage=first",
        f"prices?coins=BTC,ETH&{week}",
        "forecasts?coins=BTC,ETH&from=2025-03-11&to=2025-03-12",
        "lexicon/versions/2/changes",
        "lexicon/versions/3/changes",
        series(f', asOf: "{TUESDAY}"'),
        series(", vintage: FIRST"),
    ]
    latest = [
        f"sentiment?coins=BTC,ETH,SOL,QLMK,MARKET&{week}",
        f"sentiment?coins=BTC,MARKET&{hours}",
        f"sentiment?coins=BTC&kinds=forum,reddit&{week}",
        "sentiment?coins=BTC&from=2024-12-28&to=2025-01-04",
        f"documents?{week}&limit=100",
        f"documents?{week}&coins=ETH",
        *(f"documents?from=2025-03-01&to=2025-03-14&q={words}" for words in SEARCHES),
        "sources",
        "concepts/outages",
        f"concepts/outages/series?coins=BTC,MARKET&{week}",
        f"concepts/security/series?coins=BTC&{week}",
        "concepts/outages/documents?from=2025-03-10&to=2025-03-13&limit=1",
        f"forecasts?coins=BTC,ETH&{week}",
        f"forecasts?coins=BTC&target=tx_count&{week}",
        "strategies/1",
        "lexicon?q=zorblat",
        "lexicon?q=zorblat&version=2",
        *(f"lexicon/versions/{number}" for number in (1, 2, 3)),
        "alerts",
        "alerts/1/deliveries",
        series(""),
        graphql(f'{{ coin(symbol: "QLMK") {{ symbol name }} documents({period}, q: "bitcoin") {{ results {{ id '
                "source title text publishedAt score label coins { symbol score } spam copy } } }"),
        graphql(f'{{ coin(symbol: "BTC") {{ prices({period}) {{ start close venue }} '
                f'concept(slug: "outages", {period}) {{ start volume mean matches status version }} '
                f"forecasts({period}) {{ day cutoff pUp quantiles model actual }} }} }}"),
        graphql("{ lexiconChanges(version: 3) { term coin before after } alerts { id name kind coins receiver } }"),
    ]  # fmt: skip
    return {
        name: [{"path": one} if isinstance(one, str) else one for one in group]
        for name, group in [("history", history), ("latest", latest)]
    }


def record(release, key):
    def replies(group):
        return [{"request": request, "reply": ask(client, request)} for request in group]

    with release.api(key) as client:
        groups = {name: replies(group) for name, group in requests().items()}
        texts = ["Bitcoin is toast", "Cardano is cooking", "Ethereum is zorblat"]
        groups["scores"] = replies([{"path": "score", "body": {"texts": texts, "scorer": "neural"}}])
        release.run("forecast")
        groups["next_forecasts"] = replies([{"path": "forecasts?coins=BTC,ETH&from=2025-03-13&to=2025-03-14"}])

    # Left out: the sources that come with a release, and the two values that follow the clock.
    sources = next(one for one in groups["latest"] if one["request"]["path"] == "sources")
    sources["reply"] = {name: sources["reply"][name] for name in ("Wire", "posts", "headlines")}
    for source in sources["reply"].values():
        del source["lag_seconds"]
    for forecast in groups["next_forecasts"][0]["reply"]["results"]:
        del forecast["issued_at"]
    return groups


def main(checkout):
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        with Release(checkout, Path(scratch, "home")) as release, Mock(lambda _: FEED) as feed:
            with Mock(lambda _: "") as receiver:
                key, secret = live(release, feed, receiver)
            release.run("backup", OUTPUT / "backup.zip")
        with tarfile.open(OUTPUT / "folder.tar.xz", "w:xz") as archive:
            for path in sorted(release.home.iterdir()):
                if path.name != "models":
                    archive.add(path, path.name)
        with Release(checkout, Path(scratch, "copy")) as copy:
            unpack_folder(OUTPUT, copy.home)
            set_clock(copy, NOW)
            groups = record(copy, key)
    facts = {"now": NOW, "key": key, "alert_secret": secret, "posts": POSTS, "pending": PENDING}
    (OUTPUT / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    lines = [json.dumps({"group": name, **one}) + "\n" for name, group in groups.items() for one in group]
    (OUTPUT / "replies.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
