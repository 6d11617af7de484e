"""How far ahead forecasts look."""

from typing import NamedTuple

HOUR, DAY = 3600, 86_400


class Horizon(NamedTuple):
    """A forecast is made at the end of each candle, of the close `ahead` candles later."""

    name: str
    step: int  # a candle's length in seconds
    ahead: int

    def __str__(self) -> str:
        return self.name

    @property
    def seconds(self) -> int:
        return self.step * self.ahead

    @property
    def hourly(self) -> bool:
        return self.step == HOUR

    @property
    def rows_a_day(self) -> int:
        return DAY // self.step

    @property
    def usual_rows(self) -> int:
        """The candles over which a coin's usual move is measured."""
        return 168 if self.hourly else 30

    @property
    def lookback_days(self) -> int:
        """No feature reads further back than this."""
        return 37 if self.hourly else 740

    @property
    def overlap_days(self) -> int:
        """Periods that begin up to this many calendar days apart can share a candle."""
        return -(-(self.seconds - self.step) // DAY)


HORIZONS = {
    one.name: one
    for one in (Horizon("1h", HOUR, 1), Horizon("4h", HOUR, 4), Horizon("1d", DAY, 1), Horizon("7d", DAY, 7))
}
DAILY = HORIZONS["1d"]
