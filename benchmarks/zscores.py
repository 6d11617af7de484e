"""The share of days whose z-score is past 3 either way, by the day's volume, and the days of the FTX collapse.

    CRYPTOSENT_HOME=FOLDER python -m benchmarks.zscores

FOLDER holds the news history.
"""

import os
from itertools import pairwise

import django
import numpy as np

VOLUMES = (1, 2, 3, 6, 11, 31, 101, 10**9)
COLLAPSE = ("2022-11-08", "2022-11-09", "2022-11-10")


def main() -> None:
    from apps.core import clock
    from apps.markets.coins import MARKET_ID, all_ids
    from apps.sentiment.reading.series import View
    from apps.sentiment.storage import selections

    days = selections.days_published()
    view = View(days)
    series = {coin: view.series(coin) for coin in all_ids()}
    volume = np.concatenate([one.volume for one in series.values()])
    zscore = np.concatenate([one.zscore for one in series.values()])
    for low, high in pairwise(VOLUMES):
        found = zscore[(volume >= low) & (volume < high) & ~np.isnan(zscore)]
        print(f"From {low:3} documents: {len(found):6,} days, {(abs(found) > 3).mean():.1%} past 3,", end=" ")
        print(f"standard deviation {found.std():.2f}")
    for day in COLLAPSE:
        at = days.index(clock.epoch(clock.parse_time(day, field="day")))
        print(f"MARKET on {day}: {series[MARKET_ID].zscore[at]:.1f}")


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cryptosent.settings")
    django.setup()
    main()
