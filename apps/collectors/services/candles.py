"""Daily and hourly candles for every coin, from the first exchange that lists it and works."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.failover import Failover
from apps.collectors.interface import MARKET, Collector, Config, Cursor, Page, Settings
from apps.markets.exchanges import STEPS

SETTLE_S = 60  # a candle is read this long after it closes
GRACE_S = 900  # an exchange that is later than this with a candle is helped out by the next
STANDBY_S = 3 * 86400  # a fallback stays in use, since a forecast is judged on the venue that it started from


class CandleSettings(Settings):
    exchanges = fields.EXCHANGES
    quote = fields.Text("USD")
    daily_history_days = fields.history_days(3650, low=1)
    hourly_history_days = fields.history_days(30, high=3650)
    urls = fields.MIRRORS


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    now = int(datetime.now(UTC).timestamp())
    following = dict(cursor.get("next", {}))  # for each series, the first candle not yet stored
    standby = {key: end for key, end in cursor.get("standby", {}).items() if end > now}
    failover = Failover(config.exchanges, config.urls, cursor.get("resting", {}), client)

    def position() -> Cursor:
        return {"next": dict(following), "standby": dict(standby), "resting": dict(failover.resting)}

    for interval, days in (("1d", config.daily_history_days), ("1h", config.hourly_history_days)):
        step = STEPS[interval]
        for coin in client.coins if days else ():
            served = missed = False
            for venue in failover.venues:
                key = f"{venue.name} {coin}/{config.quote} {interval}"
                if served and key not in standby:
                    continue
                since = following.get(key, (now - days * 86400) // step * step)
                if since + step <= now - SETTLE_S and venue.name not in failover.resting:
                    with failover.trying(venue):
                        if not venue.lists(coin, config.quote):
                            continue
                        for bars, following[key] in venue.bars(coin, config.quote, interval, since, now - SETTLE_S):
                            if missed and not served:
                                standby[key] = now + STANDBY_S
                            yield Page(position(), bars=bars)
                if following.get(key, 0) + step > now - GRACE_S:
                    served = True
                else:
                    missed = True

    yield Page(position(), warning=failover.problems)
    failover.require_one()


COLLECTOR = Collector("Exchange candles", MARKET, CandleSettings, collect, every=timedelta(minutes=5), pace_s=0.2)
