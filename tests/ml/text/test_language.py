import pytest

from ml.text.batches import tokenise
from ml.text.coins import default_coins
from ml.text.language import languages
from ml.text.reader import Reader
from ml.text.scorers import load_scorer

TEXTS = {
    None: ["", "$ETH 🚀", "BTC 61,000", "https://a.example @ann"],
    "en": [
        "wen lambo ser",
        "Solana soars",
        "El Salvador buys more, says De La Cruz in a post",
        "BTC (比特币) is up today",
        "Price analysis: BTC, ETH, SEI, DOT, TON, TAO",
    ],
    "es": ["El precio de Bitcoin sube con fuerza", "Solana cae un 30% tras hackeo masivo"],
    "pt": ["Bitcoin em alta", "Corretora suspende saques após ataque"],
    "tr": ["Bitcoin çöktü", "Ethereum'da sert düşüş"],
    "ru": ["Биткоин снова падает", "Binance Futures запустила контракт на Hyperliquid"],
    "zh": ["BTC暴跌", "Binance将上线Hyperliquid (HYPE)永续合约"],
    "ja": ["ビットコイン急落", "SECがETFを承認"],
    "ko": ["비트코인 급락", "美 SEC, ETF 승인"],
    "de": ["Der Kurs ist heute nicht gut", "Bitcoin stürzt ab"],
    "fr": ["Le bitcoin plonge"],
    "id": ["Harga bitcoin akan naik"],
    "vi": ["Giá Bitcoin giảm"],
    "uk": ["Біткоїн падає"],
    "ar": ["بيتكوين ينهار"],
}


@pytest.mark.parametrize("language", TEXTS)
def test_the_language_is_found(language):
    assert languages(tokenise(TEXTS[language])) == [language] * len(TEXTS[language])


@pytest.mark.parametrize(("scorer", "text"), [("neural", "Bitcoin stürzt ab"), ("lexicon", "Bitcoin es muy good hoy")])
def test_a_language_that_the_scorer_does_not_read_has_no_label(scorer, text):
    readings = Reader(load_scorer(scorer), default_coins()).read([text, "BTC 🚀🚀"])
    unread, emoji = readings.results()
    assert readings.known.tolist() == [False, True]
    assert (unread["label"], unread["level"], unread["coins"][0]["label"]) == (None, None, None)
    assert (emoji["label"], emoji["language"]) == ("positive", None)
