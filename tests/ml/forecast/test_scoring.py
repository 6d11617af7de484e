from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ml.forecast.baselines import fit_baseline
from ml.forecast.evidence import Sample
from ml.forecast.gains import gains, sentiment_gain
from ml.forecast.history import History
from ml.forecast.horizons import DAILY, HORIZONS
from ml.forecast.model import BASELINES, TYPICAL_SHAPE
from ml.forecast.record import Record
from ml.forecast.scorecard import Skill, score
from ml.forecast.serving import predict, servable
from ml.train.forecast.promotion import judge
from ml.train.forecast.walk import walk_forward
from tests.support.forecasts import START, market


def record_of(p_up, rose, *, coins=1, base_rate=0.5):
    p_up, rose = np.repeat(p_up, coins), np.repeat(rose, coins)
    count = len(p_up)
    band = np.tile(100 * np.exp(0.01 * TYPICAL_SHAPE), (count, 1))
    return Record(
        coin=np.tile(np.arange(coins).astype(str), count // coins),
        horizon=DAILY,
        start=np.datetime64(START, "s") + np.arange(count) // coins * DAILY.step,
        last=np.full(count, 100.0),
        actual=np.where(rose, 101.0, 95.0),
        p_up=p_up,
        quantiles=band,
        baseline_p_up=np.full(count, base_rate),
        baseline_quantiles=band,
        uses_sentiment=np.zeros(count, bool),
        sentiment=np.full(count, np.nan),
    )


def test_figures_match_a_hand_calculation():
    record = record_of([0.6, 0.6, 0.3, 0.5], [True, False, False, True])
    found = score(replace(record, quantiles=np.full((4, 7), 100.0)))

    assert found.accuracy.value == 2.5 / 4
    assert found.brier == pytest.approx((0.16 + 0.36 + 0.09 + 0.25) / 4)
    assert found.pinball == pytest.approx((np.log(1.01) - np.log(0.95)) / 4)
    assert [(one.p_up, one.rose, one.count) for one in found.calibration] == [(0.3, 0, 1), (0.5, 1, 1), (0.6, 0.5, 2)]
    assert score(record).coverage == 0.5


def test_coins_that_move_as_one_are_no_more_evidence_than_one():
    rose = np.random.default_rng(0).random(200) < 0.56
    one, forty = (score(record_of(np.full(200, 0.55), rose, coins=coins)) for coins in (1, 40))

    assert forty.direction_p_value == pytest.approx(one.direction_p_value)
    assert forty.accuracy.low == pytest.approx(one.accuracy.low)


def test_skill_takes_ninety_days_and_more_than_a_poor_base_rate():
    rose = np.random.default_rng(0).random(400) < 0.5
    sure = np.where(rose, 0.7, 0.3)

    assert score(record_of(sure[:89], rose[:89])).skill == Skill("too_early", "too_early")
    assert score(record_of(sure + np.linspace(0, 0.1, 400), rose)).skill == Skill("proven", "none")
    assert score(record_of(np.full(400, 0.5), rose, base_rate=0.9)).skill.direction == "none"


def walk(kind, history, **options):
    return walk_forward(kind, history, start=date(2023, 11, 1), end=date(2030, 1, 1), **options)


@pytest.mark.parametrize("kind", BASELINES)
def test_later_data_alters_no_earlier_baseline_forecast(kind):
    history, day = market(380, signal=0), date(2023, 12, 10)
    whole, cut = (walk(kind, one, refit_days=60).record for one in (history, history.before(day)))

    for name in ("p_up", "quantiles", "baseline_p_up", "baseline_quantiles"):
        assert_allclose(getattr(cut, name), getattr(whole[whole.day < np.datetime64(day)], name), rtol=1e-12)


def walk_at(horizon, kind="regression", **options):
    days, start = (160, date(2023, 3, 1)) if HORIZONS[horizon].hourly else (900, date(2023, 11, 1))
    return walk_forward(
        kind, market(days, horizon=horizon, **options), start=start, end=date(2030, 1, 1), refit_days=999
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("horizon", HORIZONS)
def test_random_walks_give_no_proven_direction(horizon, seed):
    found = score(walk_at(horizon, seed=seed).record)
    assert found.skill.direction == "none"
    assert 0.82 < found.coverage < 0.96


@pytest.mark.parametrize("horizon", HORIZONS)
def test_the_regression_finds_planted_sentiment(horizon):
    found = walk_at(horizon, signal=3 if horizon == "7d" else 0.6)
    assert sentiment_gain(found.record, found.without_sentiment).brier.low > 0
    assert gains(found.savings, overlap=HORIZONS[horizon].overlap_days)["sentiment:mean"].brier.low > 0


def test_overlapping_periods_are_not_taken_for_more_evidence():
    weeks = np.random.default_rng(0).normal(size=(400, 306)).cumsum(axis=1)
    noise, days = weeks[:, 7:] - weeks[:, :-7], np.arange(299)

    def false_alarms(overlap):
        return np.mean([Sample(days, overlap).p_value(one) < 0.05 for one in noise])

    assert false_alarms(HORIZONS["7d"].overlap_days) < 0.065 < false_alarms(0)


def test_unchanged_closes_count_for_range_but_not_direction():
    record = record_of([0.6, 0.6, 0.3, 0.9], [True, False, False, True])
    found = score(replace(record, actual=np.r_[record.actual[:3], 100]))

    assert (found.count, found.accuracy.value, found.coverage) == (4, 2 / 3, 0.5)
    assert found.brier == pytest.approx((0.16 + 0.36 + 0.09) / 3)
    assert found.break_even_fee_bps.value == pytest.approx((100 - 500 + 500 + 0) / 4 / 2)


@pytest.mark.parametrize("horizon", ["1d", "7d"])
def test_garch_agrees_with_the_arch_package(horizon):
    from arch import arch_model
    from scipy import stats

    history, ahead = market(400, 1, horizon=horizon), HORIZONS[horizon].ahead
    fit = {"mu": 0.001, "omega": 4e-5, "alpha": 0.15, "beta": 0.75, "nu": 5.0}
    model = fit_baseline("garch", history)
    model.manifest["coins"]["BTC"] |= fit
    variance = (
        arch_model(history.change[1:, 0], dist="t", rescale=False)
        .fix(list(fit.values()))
        .forecast(horizon=ahead)
        .variance
    )

    found = predict(model, history, np.arange(400)[:, None] == 399)

    assert found.quantiles[0, -1] == pytest.approx(
        0.001 * ahead + np.sqrt(variance.iloc[-1].sum() * 3 / 5) * stats.t.ppf(0.95, 5)
    )


def test_a_model_refuses_days_that_it_learnt_from():
    history = market()
    with pytest.raises(ValueError, match="earlier days"):
        predict(fit_baseline("regression", history), history, servable(history))


def test_a_series_that_never_moves_can_be_scored():
    flat = History.of("price", START, ("DAI",), np.full((400, 1), 7.0))
    found = score(walk("regression", flat).record)
    assert found.brier is None
    assert np.isfinite([found.pinball, found.pinball_ratio.value]).all()


def test_only_the_better_model_on_unseen_days_wins():
    history = market(400, signal=1)
    past = history.before(date(2023, 11, 1))
    informed, blind = fit_baseline("regression", past), fit_baseline("regression", past.without_sentiment())

    assert judge(informed, blind, history).promoted
    assert not judge(blind, informed, history).promoted
    assert not judge(informed, informed, history).promoted
    assert not judge(informed, fit_baseline("no_change", history), history).promoted
