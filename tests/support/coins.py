"""A short list of coins, since seeding a thousand before every test would take longer than the tests."""

from unittest.mock import patch

from ml.text.coins import default_coins

_SHIPPED = {coin.symbol: coin for coin in default_coins()}
_SYMBOLS = """
    BTC ETH XRP BNB SOL DOGE ADA TRX LINK AVAX XLM SUI BCH HBAR LTC TON SHIB DOT UNI NEAR
    XMR ETC APT ICP AAVE ATOM ARB OP ALGO FIL ONE SAND MANA APE PEPE DASH EOS USDT USDC DAI
"""
FIRST_FORTY = tuple(_SHIPPED[symbol] for symbol in _SYMBOLS.split())


def seeding_only(coins):
    return patch("apps.markets.seed.default_coins", lambda: coins)
