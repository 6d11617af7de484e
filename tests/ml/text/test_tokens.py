import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.text.batches import tokenise
from ml.text.tokens import fold, spans, tokens, words, written

PIECES = [
    *"ab Z9.,!?'’$#@&;:/-%\n\x00\u0301\ufe0f🚀🏽…İﬁ币。、\u3000\t\u3099ﾞ\u1161\ud800",
    "&amp;",
    "&#39;",
    "http://",
    "n't",
    ".X",
    ":)",
]
messy = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Wasn’t GOOD", "wasn't good"),
        ("can&#39;t stop &amp; won&amp;#39;t", "can't stop won't"),
        ("$SOL.X #Hodl ADA/EUR", "sol hodl ada eur"),
        ("up🚀🚀now ❤️ 👍🏿", "up 🚀 🚀 now ❤ 👍"),
        ("nice,solid…“wow”", "nice solid wow"),
        ("Solana's rug-pull", "solana rug pull"),
        ("(https://a.example/btc) t.co/x @ann u/bob", "<url> <url> <user> <user>"),
        ("$1,250.50 and 3.5k", "1,250.50 and 3.5k"),
        ("𝐁𝐔𝐘 比特币BTC", "buy 比 特 币 btc"),
        ("「ﾋﾞｯﾄ」急落・30万円", "ビ ッ ト 急 落 30 万 円"),
        ("#리플이 https://a.example/x에서", "리 플 이 <url> 에 서"),
        ("Bitcoin’in DÜŞÜŞÜ İptal, Обвал", "bitcoin in düşüşü iptal обвал"),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


def test_chinese_punctuation_ends_clauses_and_sentences():
    assert tokens("涨。跌、平，+5%") == ["涨", ".", "跌", ",", "平", ",", "+", "5", "%"]


def test_folding_drops_accents_only():
    folded = map(fold, words("CAÍDA yasaklandı değil ещё мой ビ 한"))
    assert " ".join(folded) == "caida yasaklandi degil еще мой ビ 한"


@given(st.lists(messy, max_size=5))
@settings(derandomize=True, max_examples=200, deadline=None)
def test_a_batch_holds_the_tokens_of_each_text(texts):
    batch = tokenise(texts)
    assert batch.token_lists() == [batch.tokens(i) for i in range(len(texts))] == list(map(tokens, texts))
    assert [batch.forms[i] for i in batch.ids] == [form for text in texts for form in written(text)]


def test_a_batch_knows_where_the_spaces_were():
    batch = tokenise(["리플 급등", "", "a,b"])
    assert batch.after_space.tolist() == [True, False, True, False, True, False, False]
    assert batch.text_of.tolist() == [0, 0, 0, 0, 2, 2, 2]


def test_offsets_point_into_the_text_as_sent():
    text = "🚀 it&#39;s “fine”…\n❤️x"
    assert [text[a:b] for a, b in spans(text)] == ["🚀", "it", "&#39;s", "fine", "…", "\n", "❤️", "x"]


@given(messy)
@settings(derandomize=True, max_examples=300, deadline=None)
def test_the_views_of_a_text_line_up(text):
    where = spans(text)
    assert len(tokens(text)) == len(written(text)) == len(where)
    assert where == sorted(where)
    assert all(0 <= start < end <= len(text) for start, end in where)
    assert all(word and " " not in word for word in words(text))
