import pytest

from apps.forecasts import issuing, jobs, versions
from tests.support.forecasts import market, store


@pytest.fixture(autouse=True)
def _nothing_handled(monkeypatch):
    monkeypatch.setattr(jobs, "_handled", {})


@pytest.fixture
def live(db, travel):
    """`live(n)` moves to just after day n's close, stores the candles so far and issues what is due."""
    history = market(140)

    def advance(row, at="00:10"):
        day = history.forecast_day(row)
        travel(f"{day}T{at}")
        store(history.before(day))
        if not versions.serving("price"):
            versions.train(target="price", kind="regression")
        return issuing.issue_due()

    advance.history = history
    return advance
