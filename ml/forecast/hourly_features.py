"""What models read from hourly candles. No window reaches back further than the horizon's `lookback_days`."""

import numpy as np

from ml.forecast.history import History
from ml.forecast.moves import GARCH_SCALE, SMALLEST_MOVE, Features, Moves, position
from ml.forecast.trailing import lag, mean, seasonal, total

DAY, WEEK, MONTH = 24, 168, 720


def hourly_features(history: History, moves: Moves) -> Features:
    lately = (mean(moves.span, 6) + mean(moves.span, DAY) + moves.usual) / 3
    found = _direction(history, moves, lately) | _season(history, moves)
    return found | _size(history, moves, found)


def _direction(history: History, moves: Moves, lately: np.ndarray) -> Features:
    """Hours tend to take back the last moves, to follow the largest coin, and to echo the same hours of other days."""
    ahead, before = history.horizon.ahead, history.value / np.exp(moves.change)

    def scaled_return(hours: int) -> np.ndarray:
        return np.tanh(2 * total(moves.change, hours) / hours**0.5 / lately)

    own = {f"return_{hours}": scaled_return(hours) for hours in (1, 2, 3, 4, 6, 8, 12, DAY, 48, WEEK)}
    floor, ceiling, hours = np.fmin(history.low, history.value), np.fmax(history.high, history.value), 1
    while hours <= 64:
        own[f"close_in_{hours}"] = position(history.value, floor, ceiling)
        floor, ceiling, hours = np.fmin(floor, lag(floor, hours)), np.fmax(ceiling, lag(ceiling, hours)), 2 * hours
    wicks = np.log(history.high / np.fmax(history.value, before) * history.low / np.fmin(history.value, before))
    period = scaled_return(ahead)
    own |= {
        "wicks": np.tanh(2 * wicks / lately),
        "close_in_hour_before": lag(own["close_in_1"], 1),
        "return_sign": np.sign(moves.change),
        "return_sign_before": np.sign(lag(moves.change, 1)),
        "return_1_linear": np.clip(moves.change / lately, -3, 3),
        "return_4_linear": np.clip(total(moves.change, 4) / 2 / lately, -3, 3),
        "return_yesterday": lag(period, DAY - ahead),
        "return_yesterday_before": lag(period, DAY),
        "return_same_hour_7": seasonal(period, DAY, 7, DAY - ahead),
        "return_same_hour_28": seasonal(period, DAY, 28, DAY - ahead),
    }
    leader = history.coins.index(history.pool[0])
    return {
        **own,
        **{f"market_{name}": moves.market(grid) for name, grid in own.items()},
        **{
            f"leader_{name}": np.broadcast_to(own[name][:, [leader]], lately.shape)
            for name in ("return_1", "return_2", "return_4", "return_24", "close_in_1")
        },
    }


def _size(history: History, moves: Moves, others: Features) -> Features:
    size, squares = np.abs(moves.change), moves.change**2
    # Volumes of different venues can't be compared, so a window that mixes them gives nothing.
    switched = np.abs(history.venue - lag(history.venue, 1)) > 0
    volume = np.log(history.volume)
    own = {
        **{
            f"span_{hours}": np.log(mean(moves.span, hours) / moves.usual) for hours in (1, 2, 3, 6, 12, DAY, 72, MONTH)
        },
        **{
            f"move_{hours}": np.log((np.maximum(mean(size, hours), 0) + SMALLEST_MOVE) / moves.usual)
            for hours in (6, DAY, WEEK, MONTH)
        },
        **{
            f"volume_{hours}": np.where(total(switched, hours), np.nan, np.clip(volume - mean(volume, hours), -3, 3))
            for hours in (DAY, WEEK)
        },
    }
    # A sum of flat windows stands in for GARCH's fading one, at a fraction of the work.
    variance = sum(mean(squares, hours) for hours in (4, 12, 36, 120, MONTH)) / 5
    of_market = ("span_1", "span_3", "span_6", "span_24", "span_72", "span_720", "move_24", "volume_24", "volume_168")
    of_returns = ("return_1_linear", "return_4_linear", "return_24", "market_return_1_linear", "market_return_24")
    return {
        "span_168": np.log(moves.usual),
        GARCH_SCALE: np.log(np.sqrt(np.maximum(variance, SMALLEST_MOVE**2)) / moves.usual)
        + np.nan_to_num(others["hour_span_28"]),
        **own,
        **{f"market_{name}": moves.market(own[name]) for name in of_market},
        **{f"size_of_{name}": np.abs(others[name]) for name in of_returns},
    }


def _season(history: History, moves: Moves) -> Features:
    """How busy the market has lately been at the coming hours, and at those just past."""
    ahead, log_span = history.horizon.ahead, np.log(moves.span)
    above_day, above_week = (moves.market(log_span - mean(log_span, hours))[:, :1] for hours in (DAY, WEEK))
    found = {
        **{f"hour_span_{days}": seasonal(mean(above_day, ahead), DAY, days, DAY - ahead) for days in (7, 28)},
        "hour_span_past": seasonal(above_day, DAY, 28, DAY),
        "week_span": seasonal(mean(above_week, ahead), WEEK, 4, WEEK - ahead),
        **{f"week_span_past_{hours}": seasonal(mean(above_week, hours), WEEK, 3, WEEK) for hours in (1, 6, DAY)},
    }
    # Cosines and sines, so that neighbouring hours share what is learnt. Weekends have a day of their own.
    hour = np.arange(1, len(history) + 1)[:, None]
    weekday = (history.start.weekday() + hour // DAY) % 7
    for cycles in (1, 2, 3, 4, 6):
        for wave in (np.cos, np.sin):
            found[f"clock_{wave.__name__}_{cycles}"] = wave(2 * np.pi * cycles * (hour % DAY) / DAY)
            if cycles <= 2:
                found[f"weekend_{wave.__name__}_{cycles}"] = found[f"clock_{wave.__name__}_{cycles}"] * (weekday >= 5)
    found |= {"midnight": (hour % DAY == 0) * 1.0, **{f"weekday_{day}": (weekday == day) * 1.0 for day in (0, 4, 5, 6)}}
    return {name: np.broadcast_to(grid, log_span.shape) for name, grid in found.items()}
