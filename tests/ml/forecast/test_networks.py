from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ml.forecast.ensemble import inherit_results
from ml.forecast.gains import sentiment_gain
from ml.forecast.history import History
from ml.forecast.scorecard import score
from ml.forecast.serving import forecast, predict, servable
from ml.train.forecast.fitting import fit
from ml.train.forecast.walk import walk_forward
from tests.support.forecasts import START, market

pytestmark = pytest.mark.slow
CUTOFF = date(2024, 2, 1)


def after_cutoff(history):
    return servable(history) & (np.arange(len(history))[:, None] >= history.row_for(CUTOFF))


@pytest.fixture(scope="module")
def planted():
    """A market that sentiment leads, the ensemble fitted on its first part, and the Keras network behind that."""
    from ml.train.forecast import ensemble

    history, networks, export = market(800, 3, signal=0.4), [], ensemble.to_onnx
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ensemble, "to_onnx", lambda network: networks.append(network) or export(network))
        return history, fit("ensemble", history.before(CUTOFF)), networks[0]


def test_planted_sentiment_is_found_and_without_it_there_is_no_direction(planted):
    history, model, _ = planted
    informed, blind = (forecast(model, one, after_cutoff(one)) for one in (history, history.without_sentiment()))

    assert score(informed).skill.direction == "proven"
    assert sentiment_gain(informed, blind).brier.low > 0
    assert informed.uses_sentiment.all()
    assert not blind.uses_sentiment.any()
    assert score(blind).skill.direction == "none"
    assert score(blind).brier < 0.253
    assert 0.86 < score(blind).coverage < 0.94


def test_the_graph_matches_its_network(planted):
    _, model, network = planted
    inputs = np.random.default_rng(0).normal(size=(50, len(model.manifest["features"])))
    assert_allclose(model.run(inputs), network(inputs), atol=1e-5)
    assert model.manifest["device"].startswith(("CPU", "GPU"))


def test_other_later_data_and_no_sentiment_give_the_same_earlier_forecasts_as_masking(planted):
    history, model, _ = planted
    plain, day = history.without_sentiment(), date(2024, 3, 1)
    scale = np.where(np.arange(800)[:, None] > history.row_for(day), np.linspace(2, 9, 800)[:, None], 1)
    grids = {name: getattr(plain, name) * scale for name in ("high", "low", "volume")}
    altered = History.of("price", START, plain.coins, plain.value * scale, **grids)

    walked = walk_forward("ensemble", altered, start=CUTOFF, end=date(2024, 4, 1)).record
    served = forecast(model, plain.before(day), after_cutoff(plain.before(day)))

    assert served.day.max() == np.datetime64(day)
    assert_allclose(walked.p_up[: len(served)], served.p_up, atol=1e-5)
    assert_allclose(walked.quantiles[: len(served)], served.quantiles, rtol=1e-5)


def test_new_pegged_and_close_only_coins_get_sound_forecasts(planted):
    history, model, _ = planted
    value, high, low = (grid.copy() for grid in (history.value, history.high, history.low))
    value[:-1, 0] = high[:-1, 0] = low[:-1, 0] = high[:, 1] = low[:, 1] = np.nan
    value[:, 2] = 1 + np.random.default_rng(0).normal(0, 2e-4, 800)
    high[:, 2], low[:, 2] = 1.01, 0.99
    odd = History.of("price", START, ("NEW", "CLOSES", "USDT"), value, high=high, low=low)

    found = predict(model, odd, servable(odd) & (np.arange(800)[:, None] == 799))

    assert (np.diff(found.quantiles) > 0).all()
    assert (np.abs(found.p_up - 0.5) < 0.1).all()
    assert (found.quantiles[:2, -1] > 0.01).all()
    assert found.quantiles[2, -1] < 0.001


@pytest.mark.parametrize(
    ("kind", "options"), [("mlp", {"window": 3, "depth": 1}), ("lstm", {"window": 3}), ("cnn", {})]
)
def test_published_networks_learn_a_strong_signal(kind, options):
    history = market(600, 1, signal=2)
    history = replace(history, inputs={"sentiment:news:mean": history.inputs["sentiment:mean"]})
    past = history.before(CUTOFF)
    model = fit(kind, past, epochs=40, **options)

    record = forecast(model, history, after_cutoff(history))

    assert score(record).accuracy.low > 0.6
    assert record.uses_sentiment.all()
    assert (np.diff(record.quantiles) >= 0).all()
    if kind != "mlp":
        assert model.manifest["bounds"]["BTC"] == pytest.approx([past.value.min(), past.value.max()])


def test_a_count_follows_its_week_and_its_band_a_wilder_time():
    days = np.arange(700)[:, None]
    noise = np.random.default_rng(0).normal(size=(700, 1)) * np.where(days < 450, 0.02, 0.2)
    history = History.of("tx_count", START, ("BTC",), 1000 * np.exp(0.2 * (days % 7 < 5) + noise))
    model = fit("ensemble", history.before(CUTOFF))

    whole, cut = (forecast(model, one, after_cutoff(one)) for one in (history, history.before(date(2024, 5, 1))))

    assert score(whole).skill.direction == "proven"
    fixed = forecast(
        replace(model, manifest=model.manifest | {"recalibration_days": 0, "calibration_days": 0}),
        history,
        after_cutoff(history),
    )
    wild = np.arange(120, len(whole))
    assert score(whole[wild]).coverage > score(fixed[wild]).coverage + 0.2
    assert_allclose(cut.quantiles, whole.quantiles[: len(cut)], rtol=1e-5)


@pytest.fixture(scope="module")
def fading():
    """Four-hour forecasts of a market whose hours follow sentiment throughout, and reverse until they stop doing so."""
    walk = market(260, horizon="4h", signal=0.3)
    change, reverses = np.nan_to_num(walk.change), np.arange(len(walk))[:, None] < 110 * 24
    close = 100 * np.exp((change - 0.6 * reverses * np.roll(change, 1, axis=0)).cumsum(axis=0))
    history = replace(History.of("price", START, walk.coins, close, walk.horizon), inputs=walk.inputs)
    model = fit("ensemble", history.before(START + timedelta(100)))
    return history, model, servable(history) & (np.arange(len(history))[:, None] >= 100 * 24)


def test_odds_shrink_when_an_edge_fades_and_a_planted_input_keeps_its_worth(fading):
    history, model, cells = fading
    uncalibrated = replace(model, manifest=model.manifest | {"calibration_days": 0})
    informed, blind = (forecast(model, one, cells) for one in (history, history.without_sentiment()))
    stubborn = forecast(uncalibrated, history.without_sentiment(), cells)
    late = blind.day >= np.datetime64(START + timedelta(170))

    assert np.abs(blind.p_up[late] - 0.5).mean() < np.abs(stubborn.p_up[late] - 0.5).mean() * 0.6
    assert score(blind[late]).brier < score(stubborn[late]).brier
    assert score(blind).skill.direction == "none"
    assert abs(score(blind[late]).coverage - 0.9) < abs(score(stubborn[late]).coverage - 0.9)
    assert sentiment_gain(informed, blind).brier.low > 0


def test_a_calibrated_forecast_needs_no_later_candle_and_a_new_model_inherits_its_results(fading):
    history, model, cells = fading
    day = START + timedelta(200)
    known = history.before(day)
    newest = np.broadcast_to(np.arange(len(known))[:, None] == len(known) - 1, known.value.shape)
    whole = forecast(model, history, cells)
    retrained = replace(model, manifest=model.manifest | {"cutoff": str(day)})

    for one in (model, inherit_results(retrained, model, history)):
        served, tested = forecast(one, known, newest), whole[whole.start == np.datetime64(day)]
        assert_allclose(served.p_up, tested.p_up, atol=1e-5)
        assert_allclose(served.quantiles, tested.quantiles, rtol=1e-6)
    assert not np.allclose(forecast(retrained, known, newest).p_up, tested.p_up, atol=1e-4)
