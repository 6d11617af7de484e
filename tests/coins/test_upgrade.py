"""An upgrade brings the new coins and names, and undoes nothing that an admin did."""

from dataclasses import replace

from apps.core import setup
from apps.markets import seed
from apps.markets.coins import coin_ids, coin_specs, ranked_ids, tickers_of
from apps.markets.editing import add_coin, change_coin
from apps.markets.models import Alias, Coin
from ml.text.coins import default_coins
from tests.support.coins import FIRST_FORTY, seeding_only


def specs():
    return {spec.symbol: spec for spec in coin_specs().values()}


def test_it_adds_every_coin_and_keeps_ids(db):
    before = coin_ids()
    seed.seed()
    assert specs() == {spec.symbol: spec for spec in default_coins()}
    assert list(coin_ids().items())[:40] == list(before.items())
    assert list(ranked_ids()) == [spec.symbol for spec in default_coins()]
    assert (tickers_of()["TON"], tickers_of()["BTC"]) == (("TON", "GRAM"), ("BTC",))
    assert set(Coin.objects.filter(added_at=None).values_list("symbol", flat=True)) == before.keys()


def test_admins_choices_stay(db):
    change_coin("LTC", active=False)
    change_coin("XRP", name="Ripple's coin", aliases=["XRPL"])
    change_coin("BTC", aliases=["WBTC", "Fantom"])
    change_coin("XMR", tickers=["ZEC"])
    add_coin(symbol="HYPE", name="Hyperion")
    add_coin(symbol="MATIC", name="Polygon")
    before = specs()

    seed.seed()
    after = specs()
    assert {symbol: after[symbol] for symbol in before} == before
    assert after.keys().isdisjoint(["LTC", "WBTC", "POL", "ZEC"])
    assert "Fantom" not in after["S"].aliases
    ranks = dict(Coin.objects.values_list("symbol", "rank"))
    assert (ranks["HYPE"], ranks["MATIC"] < 100, ranks["WBTC"] < 100) == (None, True, True)


def test_a_new_list_runs_once_and_brings_only_its_new_aliases(db, monkeypatch):
    Alias.objects.filter(text="XBT").delete()
    monkeypatch.setattr(seed, "version", lambda: "later")
    bitcoin = FIRST_FORTY[0]
    with seeding_only([replace(bitcoin, aliases=(*bitcoin.aliases, "Orangecoin"))]):
        setup.seed()
    assert {"XBT", "Orangecoin"}.intersection(specs()["BTC"].aliases) == {"Orangecoin"}
    setup.seed()
    assert len(specs()) == 40
