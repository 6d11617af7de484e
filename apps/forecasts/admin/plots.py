"""Line plots laid out for an SVG template, so that the pages need no script."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from apps.forecasts.scorecard import Entry, ScorecardRow
from apps.forecasts.strategies import TradingRecord

LEFT, RIGHT, TOP, BOTTOM = 58, 350, 10, 170
Lines = Mapping[str, tuple[Any, Any]]


def _day(number: float) -> str:
    return str(np.datetime64(round(number), "D"))


def plot(title: str, lines: Lines, *, x: Callable[[float], str], y: Callable[[float], str], dots: bool = False) -> dict:
    """The first line is the subject, and any other is drawn dashed as what it is compared with."""
    series = {name: np.array(points, dtype=float) for name, points in lines.items()}
    every = np.hstack(list(series.values()))
    low, high = every.min(axis=1), every.max(axis=1)
    extent = np.where(high > low, high - low, np.maximum(np.abs(low) / 10_000, 0.02))

    def place(points: np.ndarray) -> list[tuple[str, str]]:
        across, up = (points - low[:, None]) / extent[:, None]
        pixels = zip(LEFT + across * (RIGHT - LEFT), BOTTOM - up * (BOTTOM - TOP), strict=True)
        return [(f"{a:.1f}", f"{b:.1f}") for a, b in pixels]

    ticks = low[:, None] + extent[:, None] * np.array([0, 0.5, 1])
    return {
        "title": title,
        "dots": place(next(iter(series.values()))) if dots else [],
        "lines": [{"name": name, "path": " ".join(map(",".join, place(points)))} for name, points in series.items()],
        "ticks": [
            {"x": at[0], "y": at[1], "x_label": x(value[0]), "y_label": y(value[1])}
            for at, value in zip(place(ticks), ticks.T, strict=True)
        ],
    }


def scorecard_plots(entry: Entry, row: ScorecardRow) -> list[dict]:
    record, share = entry.record, "{:.0%}".format
    if not record.moved.any():
        return []
    # A bin of a few forecasts is mostly noise, and would set the plot's scale.
    bins = [one for one in row["calibration"] if one["count"] >= record.moved.sum() / 100]
    said, rose = ([one[name] for one in bins] for name in ("p_up", "rose"))
    levels, below = ([one[name] for one in row["quantile_coverage"]] for name in ("level", "below"))
    days, which = np.unique(record.day.astype(int), return_inverse=True)

    def lead(title: str, own: np.ndarray, baseline: np.ndarray) -> dict:
        saved = np.bincount(which, baseline - own).cumsum() / baseline.sum()
        return plot(
            title, {"loss saved so far": (days, saved), "baseline": (days[[0, -1]], [0, 0])}, x=_day, y="{:z.2%}".format
        )

    return [
        plot(
            "Share that rose, by chance given",
            {"seen": (said, rose), "ideal": (said, said)},
            x=share,
            y=share,
            dots=True,
        ),
        plot(
            "Share below each quantile",
            {"seen": (levels, below), "ideal": (levels, levels)},
            x=share,
            y=share,
            dots=True,
        ),
        lead(
            "Direction: Brier against the base rate",
            *(record.brier(p_up) * record.moved for p_up in (record.p_up, record.baseline_p_up)),
        ),
        lead(
            "Range: pinball against GARCH", record.pinball(record.quantiles), record.pinball(record.baseline_quantiles)
        ),
    ]


def trading_plots(record: TradingRecord) -> list[dict]:
    points = record["curve"]
    days = np.array([point["day"] for point in points], "datetime64[D]").astype(int)
    equity = {
        "strategy": (days, [point["equity"] for point in points]),
        "buy-and-hold": (days, [point["buy_and_hold"] for point in points]),
    }
    drawdown = {"strategy": (days, [-point["drawdown"] for point in points])}
    return [plot("Equity", equity, x=_day, y="{:,.0f}".format), plot("Drawdown", drawdown, x=_day, y="{:z.0%}".format)]
