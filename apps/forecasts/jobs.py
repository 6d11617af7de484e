"""The scheduled jobs. Whatever loads TensorFlow runs as a command, in a process of its own."""

from datetime import timedelta
from subprocess import TimeoutExpired

from django.conf import settings

from apps.core import clock, locks, sql
from apps.core.clock import DAY, HOUR
from apps.core.processes import run_command
from apps.forecasts import history, issuing, paper
from apps.forecasts.models import Backtest, ModelVersion, TrainingRequest
from apps.markets import data_version
from ml.forecast.history import PRICE, TARGETS
from ml.train.forecast.promotion import enough_days

TIME_LIMIT = timedelta(minutes=45)
# Time for the pool's closing candles to arrive, since each forecast also reads the market.
SETTLING_SECONDS = {HOUR: 50, DAY: 600}
_LOOK_AGAIN_SECONDS = 600

_handled: dict[str, object] = {}
"""What this process last issued forecasts for. Forgetting it costs only time."""


def forecast() -> None:
    serving = list(ModelVersion.objects.filter(status=ModelVersion.Status.SERVING).values_list("pk", flat=True))
    if not serving:
        return
    now = clock.epoch(clock.now())
    steps = [
        step for step, wait in SETTLING_SECONDS.items() if now % step >= wait or (step == HOUR and _pool_is_in(now))
    ]
    state = (serving, steps, sql.rows(data_version.QUERY), now // _LOOK_AGAIN_SECONDS)
    if _handled.get("state") != state:
        issuing.issue_due(steps)
        _handled["state"] = state
    elif _handled.get("minute") != now // 60:  # for a strategy added since
        with locks.held(issuing.LOCK, wait=True):
            paper.trade_today()
    _handled["minute"] = now // 60


def _pool_is_in(now: int) -> bool:
    """Whether none of the pool's coins that had a candle an hour ago still lacks the newest."""
    own = history.spans(PRICE, HOUR)
    return all(own[symbol].stop != now // HOUR * HOUR - HOUR for symbol in history.pool_of(own, HOUR))


def retrain() -> None:
    if not settings.DEMO and ModelVersion.objects.exists():
        run_command("train", "--forecasts-only", timeout=TIME_LIMIT)


def train_first() -> None:
    """Train each horizon as soon as it has history, so that a new installation need not wait a day."""
    trained = set(ModelVersion.objects.values_list("target", "horizon").distinct())
    for target in () if settings.DEMO else TARGETS:
        ready = []
        for horizon in (one for one in history.horizons_of(target) if (target, one.name) not in trained):
            own = history.spans(target, horizon.step)
            longest = max((len(own[symbol]) for symbol in history.pool_of(own, horizon.step)), default=0)
            if longest // horizon.rows_a_day >= enough_days(horizon):
                ready.append(horizon.name)
        if ready:
            run_command("train", "--forecasts-only", "--target", target, "--horizon", *ready, timeout=TIME_LIMIT)


def train_on_request() -> None:
    if asked := list(TrainingRequest.objects.filter(error="").values_list("pk", flat=True)):
        try:
            run_command("train", "--forecasts-only", "--force", timeout=TIME_LIMIT)
        except (ChildProcessError, TimeoutExpired) as error:
            TrainingRequest.objects.filter(pk__in=asked).update(error=_cause(error))
        else:
            TrainingRequest.objects.filter(pk__in=asked).delete()


def run_queued_backtests() -> None:
    """Run the oldest backtest that an admin or a training has asked for."""
    waiting = Backtest.objects.filter(finished_at=None)
    if pk := waiting.order_by("pk").values_list("pk", flat=True).first():
        try:
            run_command("backtest", "--queued", str(pk), timeout=TIME_LIMIT)
        except (ChildProcessError, TimeoutExpired) as error:
            waiting.filter(pk=pk).update(finished_at=clock.now(), error=_cause(error))


def _cause(error: Exception) -> str:
    return str(error).rpartition("Error: ")[2]
