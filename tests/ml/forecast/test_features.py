from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ml.forecast import trailing
from ml.forecast.calibration import corrections
from ml.forecast.columns import fit_scaling, standardise
from ml.forecast.ensemble import band_stretch
from ml.forecast.features import core_features, optional_features
from ml.forecast.history import History
from ml.forecast.horizons import HORIZONS
from ml.forecast.model import TYPICAL_SHAPE
from ml.forecast.moves import Moves, trainable
from ml.forecast.networks import mlp_series, window_inputs
from tests.support.forecasts import START, market


def every_feature(history):
    return core_features(history, Moves.of(history)) | optional_features(history) | mlp_series(history)


@settings(max_examples=12)
@given(row=st.integers(0, 118), target=st.sampled_from(["price", "tx_count"]), holes=st.sets(st.integers(0, 119)))
def test_no_feature_reads_a_later_day(row, target, holes):
    full = market(120, signal=0)
    value = full.value.copy()
    value[list(holes), 0] = np.nan
    history = History.of(target, START, full.coins, value, high=full.high, low=full.low, volume=full.volume)
    history = replace(history, inputs=full.inputs)

    whole, cut = every_feature(history), every_feature(history.before(history.forecast_day(row)))

    for name, grid in cut.items():
        assert_array_equal(grid, whole[name][: row + 1], name)


def with_inputs(history):
    random = np.random.default_rng(1)
    bursts = random.poisson(3, history.value.shape) * (random.random(history.value.shape) < 0.01)
    return replace(history, inputs={**history.inputs, "sentiment:volume": bursts * 1.0})


def with_hours(history):
    spans = np.random.default_rng(2).lognormal(-5, 0.5, (*history.value.shape, 24))
    return history if history.horizon.hourly else replace(history, hourly_spans=spans)


@pytest.mark.parametrize("horizon", HORIZONS)
def test_at_each_horizon_features_read_neither_the_label_nor_later_candles_nor_beyond_the_lookback(horizon):
    days = HORIZONS[horizon].lookback_days + 30
    history = with_hours(with_inputs(market(days, signal=0, horizon=horizon)))
    day = START + timedelta(days - 10)
    row, known = history.row_for(day), history.before(day)
    recent, _ = known.around((np.arange(len(known)) == row)[:, None] & [True, True])
    unlabelled = replace(recent, actual=np.full(recent.actual.shape, np.nan))

    whole, served = every_feature(history), every_feature(unlabelled)

    assert len(recent) < len(known)
    for name, grid in whole.items():
        assert_allclose(served[name][-1], grid[row], atol=1e-7, err_msg=name)


@pytest.mark.parametrize("horizon", HORIZONS.values(), ids=str)
def test_periods_still_running_at_a_cutoff_are_kept_out_of_training(horizon):
    history = market(40, horizon=horizon.name)
    known = history.before(START + timedelta(30))
    last = np.flatnonzero(trainable(known, Moves.of(known)).any(axis=1))[-1]

    assert last + horizon.ahead == len(known) - 1
    assert_array_equal(known.actual[last], known.value[-1])
    assert_allclose(known.change[-1], np.log(known.value[-1] / known.value[-2]))


def test_coins_outside_the_pool_change_no_one_elses_features():
    history = replace(market(40, 4, horizon="1h"), pool=("BTC", "ETH"))
    alone = every_feature(history.only(("BTC", "ETH", "XRP")))
    for name, grid in every_feature(history).items():
        assert_array_equal(grid[:, [0, 1, 3]], alone[name], name)


@given(st.lists(st.floats(-100, 100) | st.just(np.nan), min_size=1, max_size=30), st.integers(1, 10))
def test_trailing_mean_skips_missing_days(values, days):
    known = [[v for v in values[max(0, end - days + 1) : end + 1] if not np.isnan(v)] for end in range(len(values))]
    expected = [sum(window) / len(window) if window else np.nan for window in known]
    assert_allclose(trailing.mean(np.array(values)[:, None], days)[:, 0], expected, atol=1e-9)


def test_volume_is_never_compared_across_venues():
    history = market(100)
    later = np.arange(100)[:, None] >= 60
    moved = replace(history, venue=history.venue + later)
    in_other_units = replace(moved, volume=history.volume * np.where(later, 1e-5, 1))

    for name in ("volume_7", "volume_30"):
        assert_allclose(every_feature(in_other_units)[name], every_feature(moved)[name], atol=1e-9)
        assert np.isnan(every_feature(moved)[name][60]).all()


def test_mlp_inputs_are_z_scores_over_the_previous_twelve_days():
    history = market(40)
    earlier = history.value[27:39, 0]
    assert mlp_series(history)["value"][39, 0] == pytest.approx(
        (history.value[39, 0] - earlier.mean()) / earlier.std(), 1e-5
    )


def test_a_missing_input_differs_from_a_zero():
    scaling = fit_scaling(np.array([[0.2], [0.4], [np.nan]]))
    assert_allclose(standardise(np.array([[np.nan], [0.0]]), scaling), [[0], [-3]])

    windows = window_inputs({"mood": np.array([[np.nan], [0.0]])}, ["mood"], 2, np.array([[False], [True]]))
    assert windows.tolist() == [[[0, 1], [0, 0]]]


def test_fading_mean_weighs_by_calendar_age():
    values = np.array([[8.0], [np.nan], [2.0], [np.nan], [np.nan], [np.nan]])
    assert_allclose(trailing.fading_mean(values, 0.5, 3)[:, 0], [8, 8, (8 / 4 + 2) / 1.25, 2, 2, np.nan])


def test_a_band_stretches_only_after_it_has_been_too_narrow():
    quantiles = np.broadcast_to(TYPICAL_SHAPE, (40, 1, 7))
    outcome = np.where(np.arange(40) < 20, 1, 3)[:, None] * TYPICAL_SHAPE[[1, 5] * 20, None]
    stretch = band_stretch(quantiles, outcome, 3)[:, 0]
    assert_allclose(stretch[:21], 1)
    assert_allclose(stretch[23:], 3**0.75)


def test_calibration_follows_only_periods_that_have_ended():
    results = np.zeros((100, 4))
    results[50:] = [0, 1, 2, 10]  # odds that told nothing, and bands that missed three times in ten

    slope, stretch = corrections(results, days=30, overlap_days=6)

    assert_allclose([slope[:57], stretch[:57]], 1)
    assert slope[57] < 1 < stretch[57]
    assert slope[-1] < 0.25
