"""Kinds of text that word counts get wrong."""

import pytest

from ml.text.coins import CoinSpec, default_coins
from ml.text.lexicon import base_lexicon, crypto_lexicon
from ml.text.reader import Reader
from ml.text.scorers import load_scorer
from ml.text.tokens import words

KINDS = {
    "slang": [("ser we are mooning, wagmi", 1), ("devs rugged us and I am rekt", -1), ("PUMP AND DUMP", -1)],
    "emoji": [("$AVAX📈📈", 1), ("my bags 🩸💀", -1), ("LTC 💚", 1)],
    "negation": [
        ("this isn’t a good project", -1),
        ("I don't believe the team is honest", -1),
        ("XRP is not a scam", 1),
    ],
    "contrast": [("Nice logo, but the code is garbage", -1), ("Awful start, but now it looks excellent", 1)],
    "punctuation": [("what a «fraud»…", -1), ("wow,amazing!!!", 1), ("it doesn&#39;t look great", -1)],
    "event": [("Lender halts withdrawals after exploit", -1), ("CFTC drops case against Uniswap", 1)],
    "name": [("Is Trust Wallet on Android?", 0), ("Where is the fear and greed chart?", 0)],
}


def read(scorer, text, coins=()):
    return Reader(load_scorer(scorer), (*default_coins(), *coins)).read([text])


@pytest.mark.parametrize("scorer", ["neural", "lexicon"])
@pytest.mark.parametrize("kind", KINDS)
def test_kind(scorer, kind):
    assert [(text, read(scorer, text).label[0]) for text, _ in KINDS[kind]] == KINDS[kind]


@pytest.mark.parametrize("scorer", ["neural", "lstm", "lexicon"])
@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Cardano tumbles as Litecoin surges", {"ADA": -1, "LTC": 1}),
        ("love XMR, hate DOGE", {"XMR": 1, "DOGE": -1}),
        ("Ether, XRP and Tron plunge; Kaspa rallies", {"ETH": -1, "XRP": -1, "TRX": -1, "KAS": 1}),
        ("Gold soars to a record high while Bitcoin slides", {"BTC": -1}),
    ],
)
def test_each_coin_gets_its_own_sentiment(scorer, text, labels):
    readings = read(scorer, text, [CoinSpec("KAS", "Kaspa")])
    assert dict(zip(readings.mention_symbol, readings.mention_label, strict=True)) == labels


def test_the_network_sees_who_beats_whom():
    assert read("neural", "Polkadot outperforms Cardano this quarter").mention_label.tolist() == [1, -1]


@pytest.mark.parametrize("scorer", ["neural", "lexicon"])
def test_spam(scorer):
    assert read(scorer, "$500 GIVEAWAY! Follow, retweet and tag 3 friends to win #airdrop https://x.example").spam[0]
    assert not read(scorer, "So bullish on Solana, this is going to be huge 🚀").spam[0]


def test_capitals_and_boosters_strengthen_a_lexicon_phrase():
    plain, loud, boosted = (
        read("lexicon", f"it is a {x}").score[0] for x in ("rug pull", "RUG PULL", "total rug pull")
    )
    assert max(loud, boosted) < plain < 0


def test_lexicon_keys_are_normalised_and_in_range():
    assert len(crypto_lexicon()) > 500
    assert all(" ".join(words(term)) == term and -4 <= valence <= 4 for term, valence in base_lexicon().items())


def test_vader_is_stock():
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    for text in ("BTC looks GREAT :)", "bullish 🚀", "Optimism is not bad, but fees hurt!", "kind of ok"):
        assert read("vader", text).score[0] == SentimentIntensityAnalyzer().polarity_scores(text)["compound"]


@pytest.mark.parametrize(
    ("language", "bad", "good"),
    [
        ("es", "Solana cae un 30% tras hackeo masivo", "Solana se dispara y marca un nuevo récord"),
        ("pt", "Solana despenca após ataque à rede", "Solana dispara e bate novo recorde"),
        ("tr", "Solana saldırının ardından sert düştü", "Solana yükselişe geçti ve rekor kırdı"),
        ("ru", "Solana рухнула после взлома сети", "Solana выросла и обновила рекорд"),
        ("zh", "Solana遭黑客攻击后暴跌", "Solana大涨并创下历史新高"),
        ("ja", "ソラナ、ハッキング被害で急落", "ソラナが急騰し最高値を更新"),
        ("ko", "솔라나, 해킹 소식에 급락", "솔라나 급등하며 신고가 경신"),
    ],
)
def test_other_languages(language, bad, good):
    readings = Reader(load_scorer("neural"), default_coins()).read([bad, good])
    assert readings.language == [language] * 2
    assert readings.mention_symbol == ["SOL"] * 2
    assert readings.label.tolist() == readings.mention_label.tolist() == [-1, 1]


def test_the_network_sees_whom_a_headline_is_about():
    coins = read("neural", "Ethereum rival Solana crashes 30%").results()[0]["coins"]
    assert [(coin["symbol"], coin["label"]) for coin in coins] == [("ETH", "neutral"), ("SOL", "negative")]


@pytest.mark.parametrize("scorer", ["neural", "lexicon"])
@pytest.mark.parametrize(
    ("text", "event"),
    [
        ("Lending protocol drained of $12M in an exploit", "hack"),
        ("Kraken will delist Monero in Europe", "delisting"),
        ("XRP jumps as the SEC drops its appeal", "legal"),
        ("链上数据公司完成500万美元种子轮融资", "funding"),
        ("What is a hardware wallet?", "none"),
        ("Hacker stehlen Millionen von der Börse", "none"),
    ],
)
def test_events(scorer, text, event):
    assert read(scorer, text).results()[0]["event"] == event
