from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.text.batches import tokenise
from ml.text.coins import CoinSpec, default_coins, search_terms
from ml.text.mentions import CoinFinder
from ml.text.tokens import words
from tests.support.coins import FIRST_FORTY

# Coins that no training text knows
TOMORROWS = (
    CoinSpec("ZRB", "Zorbex Network", ("зорбекс",), ("ZORBOLD",), ("Zorbex Airlines",)),
    CoinSpec("MAPLE", "Lantern"),
    CoinSpec("BIG", "Bigwigcoin", ("one inch",)),
)
COINS = (*default_coins(), *TOMORROWS)
FINDER = CoinFinder(COINS)


def found(text, *, general=False, finder=FINDER):
    return " ".join(dict.fromkeys(mention.symbol for mention in finder.listed_in([text], general=general)[0]))


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ("ethereum’s fees, #monero and $ltc.x", "ETH XMR LTC"),
        ("Bitcoin Cash forks again", "BCH"),
        ("Bitcoin SV forks again", "BSV"),
        ("#bitcoin #cash", "BTC"),
        ("#ShibaInu", "SHIB"),
        ("Bitcoin cotiza a u$s 2740", "BTC"),
        ("도지·페페 급등", "DOGE PEPE"),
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
        ("cash flow is what counts, see the graph", ""),
        ("the graph shows bitcoin going up", "BTC"),
        ("The Graph surges 20%", "GRT"),
        ("games on the Flow blockchain", "FLOW"),
        ("do NOT buy", ""),
        ("$NOT and $1INCH", "NOT 1INCH"),
        ("Zcash soars 40%, overtaking Monero", "ZEC XMR"),
        ("Solana ETF hype pumps the market", "SOL"),
        ("HYPE jumps 12% in a day", "HYPE"),
        ("Elon Says The Rally Is On Chain", ""),
        ("Sky Mavis cuts staff", ""),
        ("Bitcoin Core 30 is out", "BTC"),
        ("MATIC and Klaytn", "POL KAIA"),
        ("Simon's Cat and Fetch.ai", "CAT FET"),
        ("比特币现金大涨，以太坊下跌", "BCH ETH"),
        ("イーサリアムとリップルが上昇", "ETH XRP"),
        ("スイスの銀行", ""),
        ("비트코인이 오르고 솔라나는 내렸다", "BTC SOL"),
        ("Курс биткоина упал вслед за соланой", "BTC SOL"),
        ("Bitcoin'in fiyatı ve ethereumun geleceği", "BTC ETH"),
    ],
)
def test_shipped_coins(text, symbols):
    assert found(text) == symbols


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ("zorbex network and zorbold", "ZRB"),
        ("Zorbex raises $5M", "ZRB"),
        ("Zorbex Airlines takes bitcoin", "BTC"),
        ("цена зорбекса", "ZRB"),
        ("MAPLE price jumps 20%", "MAPLE"),
        ("Lantern (MAPLE) lists today", "MAPLE"),
        ("Solana, Cardano and Lantern lead the gains", "SOL ADA MAPLE"),
        ("a lantern under the maple tree", ""),
        ("this is a BIG deal", ""),
        ("$BIG is up", "BIG"),
    ],
)
def test_coins_added_after_training(text, symbols):
    assert found(text) == symbols


@pytest.mark.parametrize(
    ("text", "others"),
    [
        ("Zcash soars 40%, overtaking Monero", ["Zcash"]),
        ("$QWRT flips $BTC", ["$QWRT"]),
        ("Blorpcoin price soars 40% as Bitcoin stalls", ["Blorpcoin"]),
        ("Binance and Grayscale move Bitcoin worth $5M", []),
    ],
)
def test_a_coin_outside_the_list_is_some_other_coin(text, others):
    batch = tokenise([text])
    mentions = CoinFinder(FIRST_FORTY).find_all(batch)
    assert [batch.forms[i] for i in batch.ids[mentions.start[mentions.coin < 0]]] == others


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ("DOGE just fired another 2,000 federal workers", ""),
        ("Is the new station ADA compliant?", ""),
        ("Hoy hace mucho sol", ""),
        ("Saw Tron with the kids last night", ""),
        ("Celestia is my favourite character", ""),
        ("bitcoin again", "BTC"),
        ("Ethereum, says a report on the wages, crops, rents, exports and shares of steel firms in India", "ETH"),
        ("Sold my $DOGE", "DOGE"),
        ("ADA and SOL lead the altcoins", "ADA SOL"),
        ("ビットコインが下がった", "BTC"),
    ],
)
def test_a_general_post_must_be_about_crypto(text, symbols):
    assert found(text, general=True) == symbols


def test_context_is_each_texts_own():
    batch = tokenise(["Tron is back"] * 2)
    mentions = FINDER.find_all(batch, np.array([True, False]))
    assert (mentions.on_topic.tolist(), batch.text_of[mentions.start].tolist()) == ([False, True], [1])


def test_no_coins_and_no_texts():
    assert found("Bitcoin", finder=CoinFinder([])) == ""
    assert FINDER.listed_in([], general=True) == []
    assert FINDER.listed_in(["", " "], general=True) == [[], []]


def test_each_shipped_ticker_has_one_coin_and_its_cashtag_finds_it():
    tickers = {ticker: coin.symbol for coin in default_coins() for ticker in (coin.symbol, *coin.tickers)}
    counts = Counter(ticker for coin in default_coins() for ticker in (coin.symbol, *coin.tickers))
    assert counts.most_common(1)[0][1] == 1
    tagged = [ticker for ticker in tickers if not ticker.isdigit()]  # $42 is a price.
    mentions = FINDER.listed_in([f"${ticker} jumps 20%" for ticker in tagged])
    assert [t for t, found in zip(tagged, mentions, strict=True) if [m.symbol for m in found] != [tickers[t]]] == []


PARTS = [
    "Bitcoin",
    "cash",
    "$ONE",
    "NEAR",
    "protocol",
    "ethusd",
    "the",
    "Sandbox",
    ",",
    "token",
    "#op",
    "Flow",
    "'s",
    "比",
    "特",
    "币",
    "\n",
    "Sky",
    "Mavis",
    "Qwertyx",
]
TEXTS = st.lists(st.sampled_from(PARTS)).map(" ".join)
SPECS = {coin.symbol: coin for coin in COINS}


@given(TEXTS)
def test_search_terms_find_every_text_that_mentions_a_coin(text):
    for symbol in found(text).split():
        assert any(set(words(term)) <= set(words(text)) for term in search_terms(SPECS[symbol]))


@given(st.lists(TEXTS | st.text(), max_size=4), st.booleans())
def test_mentions_do_not_overlap_or_depend_on_the_batch(texts, general):
    together = FINDER.listed_in(texts, general=general)
    assert together == [FINDER.listed_in([text], general=general)[0] for text in texts]
    for mentions in together:
        assert all(first.end <= second.start for first, second in pairwise(mentions))


def test_only_an_ambiguous_name_has_an_everyday_meaning_to_hide():
    (mentions,) = FINDER.listed_in(["Bitcoin, Zcash and Stellar rally"])
    assert [mention.is_word for mention in mentions] == [False, False, True]


def test_a_new_coin_takes_no_name_from_an_older_one():
    usurpers = [
        CoinSpec("BITCOIN", "Potter"),
        CoinSpec("LN", "LINK"),
        CoinSpec("RIPPLE", "Ether"),
        CoinSpec("AB1", "ADA"),
    ]
    finder = CoinFinder([*default_coins(), *usurpers])
    assert found("BITCOIN, $bitcoin, LINK, Ripple, Ether and ADA", finder=finder) == "BTC LINK XRP ETH ADA"
    assert (found("Sonic price jumps 20%"), found("$SONIC jumps 20%")) == ("S", "SONIC")
