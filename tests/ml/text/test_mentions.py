import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.text.coins import CoinSpec, default_coins, search_terms
from ml.text.mentions import CoinFinder
from ml.text.tokens import tokens, words

COINS = (
    *default_coins(),
    CoinSpec("FLOW", "Flow"),
    CoinSpec("KAS", "Kaspa"),
    CoinSpec("GRT", "The Graph"),
    CoinSpec("NOT", "Notcoin"),
    CoinSpec("1INCH", "1inch Network", ("one inch",)),
)
FINDER = CoinFinder(COINS)


def found(text):
    return " ".join(dict.fromkeys(mention.symbol for mention in FINDER.find(text, tokens(text))))


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ("ethereum’s fees, #monero and $ltc.x", "ETH XMR LTC"),
        ("Bitcoin Cash forks again", "BCH"),
        ("Bitcoin SV forks again", "BSV"),
        ("ADA/USDT and SOLUSD look alike", "ADA SOL"),
        ("I keep USDT/USDC for that", "USDT USDC"),
        ("read https://blog.example/solana or ask @cardano", ""),
        ("the link is near the sand, one ton etc", ""),
        ("OP said so", ""),
        ("OP and ARB both unlock", "OP ARB"),
        ("Harmony (ONE) restarts", "ONE"),
        ("I only need ONE bitcoin", "BTC"),
        ("CLICK THE LINK TO GET IN", ""),
        ("LINK is cheap", "LINK"),
        ("holding eth, link and dot", "ETH LINK DOT"),
        ("bought a TON of it", ""),
        ("Bitcoin near its peak", "BTC"),
        ("Solana Had A Stellar Month", "SOL"),
        ("Stellar adds contracts", "XLM"),
        ("an avalanche of orders and a ripple effect", ""),
        ("Investor Optimism Returns", ""),
        ("fees on Optimism are tiny", "OP"),
    ],
)
def test_default_coins(text, symbols):
    assert found(text) == symbols


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ("kaspa and kas", "KAS"),
        ("cash flow is what counts, see the graph", ""),
        ("Cash Flow Of Miners Shrinks", ""),
        ("FLOW doubles", "FLOW"),
        ("games on the Flow blockchain", "FLOW"),
        ("The Graph indexes it", "GRT"),
        ("do NOT buy", ""),
        ("$NOT and $1INCH", "NOT 1INCH"),
    ],
)
def test_coins_that_admins_add(text, symbols):
    assert found(text) == symbols


@given(
    st.lists(
        st.sampled_from(
            ["Bitcoin", "cash", "$ONE", "NEAR", "protocol", "ethusd", "the", "Sandbox", ",", "token", "#op", "Flow"]
        )
    )
)
@settings(derandomize=True, deadline=None)
def test_search_terms_find_every_text_that_mentions_a_coin(parts):
    text = " ".join(parts)
    for coin in COINS:
        if coin.symbol in found(text).split():
            assert any(set(words(term)) <= set(words(text)) for term in search_terms(coin))
