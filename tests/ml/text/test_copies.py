import numpy as np
import pytest

from ml.text import copies
from ml.text.batches import tokenise

CHINESE = "美国比特币现货ETF昨日总净流入2.87亿美元，连续6日净流入"
KOREAN = "비트코인, 기관 자금에 힘입어 7만 달러 선에서 상승 마감"
SPANISH = "Bitcoin sube con fuerza tras los datos de empleo en Estados Unidos"


@pytest.mark.parametrize(
    ("one", "other", "near"),
    [
        (CHINESE, f"快讯：{CHINESE.replace('2.87', '2.9')}", True),
        (CHINESE, CHINESE.replace("流入", "流出"), False),
        (CHINESE, "美国以太坊现货ETF获批，昨日连续上线", False),
        (KOREAN, f"[속보] {KOREAN}", True),
        (KOREAN, KOREAN.replace("상승", "하락"), False),
        (SPANISH, f"ÚLTIMA HORA: {SPANISH}", True),
        (SPANISH, SPANISH.replace("sube", "cae"), False),
    ],
)
def test_copies_in_other_languages(one, other, near):
    signatures = copies.signatures(tokenise([one, other]))
    found = copies.are_near(signatures["bits"], signatures["guard"], np.array([0]), np.array([1]))
    assert found.tolist() == [near]
