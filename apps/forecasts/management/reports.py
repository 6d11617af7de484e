"""What `backtest` prints."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from apps.forecasts.scorecard import ScorecardRow
from ml.forecast.history import PRICE
from ml.forecast.record import Record

_GAINS = (("accuracy", "+.2%"), ("brier", "+.5f"), ("pinball", "+.2%"))


def _interval(style: str, value: float | None, low: float | None, high: float | None) -> str:
    if value is None:
        return "unknown"
    return f"{value:{style}}" + ("" if low is None else f" (95%: {low:{style}} to {high:{style}})")


def summary(row: ScorecardRow) -> str:
    figures: Mapping[str, Any] = row

    def figure(name: str, style: str) -> str:
        return _interval(style, figures[name], figures.get(f"{name}_low"), figures.get(f"{name}_high"))

    lines = [
        f"{row['model']} on {row['target']}, {row['horizon']} ahead, {row['first_day']} to {row['last_day']},"
        f" {', '.join(row['coins'])}: {row['count']:,} forecasts,"
        f" {'with' if row['uses_sentiment'] else 'without'} sentiment",
        f"Accuracy             {figure('accuracy', '.1%')}",
        f"Brier                {figure('brier', '.4f')} (base rate {figure('baseline_brier', '.4f')})",
        f"Pinball over GARCH's {figure('pinball_ratio', '.4f')}",
        f"Inside the 90% band  {row['coverage']:.1%}",
        f"Skill                direction {row['skill']['direction']} (p = {figure('direction_p_value', '.2g')}),"
        f" range {row['skill']['range']} (p = {figure('range_p_value', '.2g')})",
    ]
    if row["target"] == PRICE:
        lines.append(f"Break-even fee       {figure('break_even_fee_bps', '.2f')} basis points a trade")
    if gain := figures["sentiment_gain"]:
        lines += [f"Gain from sentiment  {name} {_interval(style, **gain[name])}" for name, style in _GAINS]
    for one in figures["inputs"]:
        added = ", ".join(f"{name} {_interval(style, **one[name])}" for name, style in _GAINS[1:])
        lines.append(f"Gain from {one['name']}: {added}")
    return "\n".join([*lines, *(f"Marked hindsight. {note}" for note in row["notes"])])


def file_errors(record: Record, *, model: str, rows: int) -> str:
    lines = [
        f"Trained on the first {rows - len(record)} rows, tested on the last {len(record)}.",
        f"{'':22}{'RMSE':>12}{'MAE':>12}{'MAPE':>9}",
    ]
    for name, predicted in ((model, record.quantiles[:, 3]), ("tomorrow equals today", record.last)):
        error = np.abs(predicted - record.actual)
        rmse, share = np.sqrt((error**2).mean()), (error / record.actual).mean()
        lines.append(f"{name:22}{rmse:12.6g}{error.mean():12.6g}{share:9.2%}")
    return "\n".join(lines)
