import pytest

from apps.core import clock
from apps.markets import candles
from apps.markets.coins import coin_ids
from apps.stories import grouping
from tests.support.documents import filler, publish, record

HACK_HEADLINES = (
    "Bitcoin bridge Zorvane hacked for $47 million",
    "Hackers drain $47 million from Bitcoin bridge Zorvane",
    "Zorvane confirms that its Bitcoin bridge was hacked, $47 million stolen",
)


@pytest.fixture(autouse=True)
def _plain_scorer(settings):
    settings.SCORER = "lexicon"


@pytest.fixture
def week(db, _installed):
    """Documents and prices from 1 to 7 March 2024, with a gap on the 3rd. The 5th is Bitcoin's bad day."""
    for kind in ("news", "reddit"):
        publish(
            *(
                record(f"{subject} {filler(f'{kind}{day}{subject}')}", f"2024-03-0{day}T10:00")
                for day in (1, 2, 4, 5, 6, 7)
                for subject in ("Bitcoin crashes" if day == 5 else "Bitcoin soars", "Solana rallies")
            ),
            source=kind,
            kind=kind,
        )
    first = clock.epoch(clock.parse_time("2024-03-01", field="at"))
    bars = [candles.Bar(first + day * clock.DAY, None, None, None, 60_000 + 1000 * day, None) for day in range(7)]
    candles.store(coin_ids()["BTC"], bars, interval=clock.DAY, venue="test", quote="USD", volume_unit="")


@pytest.fixture
def hack(db, _installed):
    """`hack(time)` publishes three outlets' reports of one hack, 40 minutes apart, and groups them."""

    def report(at):
        start = clock.epoch(clock.parse_time(at, field="at"))
        for number, headline in enumerate(HACK_HEADLINES):
            publish(record("", clock.from_epoch(start + 2400 * number), title=headline), source=f"outlet {number}")
        grouping.catch_up()

    return report
