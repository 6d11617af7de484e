from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from apps.markets.coins import list_coins


@pytest.fixture
def run(db, tmp_path):
    def run(content, *options):
        (tmp_path / "coins").write_text(content, "utf-8")
        out, errors = StringIO(), StringIO()
        call_command("import_coins", tmp_path / "coins", *options, stdout=out, stderr=errors)
        return out.getvalue().strip(), errors.getvalue().splitlines()

    return run


def coin(symbol):
    return list_coins([symbol])[0]


@pytest.mark.parametrize(
    "content",
    [
        "symbol,name,aliases,rank\nZRB,Zorbex,Zorb Cash;зорбекс,1200\n",
        'My coins\n\nRank;Name;Ticker;Aliases\n"1,200"; Zorbex ;$zrb;Zorb Cash, зорбекс\n;;;\n',
        "symbol,name,aliases,rank\nZRB,Zorbex,\"['Zorb Cash', 'зорбекс']\",1200.0\n",
        "symbol,name,aliases,rank\nZRB,Zorbex,Zorb Cash|зорбекс,1.200E+03\n",
        '[{"symbol": "zrb", "name": "Zorbex", "aliases": ["Zorb Cash", "зорбекс"], "market_cap_rank": 1200}]',
    ],
)
def test_a_file_as_people_save_it_and_again(run, content):
    assert run(content) == ("1 added, 0 changed, 0 unchanged, 0 bad", [])
    assert [coin("ZRB")[key] for key in ("name", "aliases", "rank")] == ["Zorbex", ["Zorb Cash", "зорбекс"], 1200]
    assert run(content) == ("0 added, 0 changed, 1 unchanged, 0 bad", [])


def test_a_known_coin_gains_and_another_with_its_ticker_is_refused(run):
    summary, errors = run(
        "symbol,name,aliases,rank\nBTC,Bitcoin,Orangecoin,\nGRAM,Gram,,9\nSOL,Sola,Solacoin,\n"
        "ZRB,Zorbex,,first\nMARKET,All,,\nNULL,Nullcoin,,\nNULL,Other,,\n,Nameless,,\n"
    )
    assert summary == "1 added, 2 changed, 0 unchanged, 5 bad"
    assert [error.split(": ")[:2] for error in errors] == [
        [f"coins, line {line}", field]
        for line, field in [(4, "name"), (5, "rank"), (6, "symbol"), (8, "name"), (9, "symbol")]
    ]
    assert ({"XBT", "Orangecoin"} <= set(coin("BTC")["aliases"]), coin("BTC")["rank"]) == (True, 1)
    assert (coin("TON")["rank"], "Solacoin" in coin("SOL")["aliases"], coin("NULL")["name"]) == (9, False, "Nullcoin")


def test_a_missing_column_is_named_and_can_be_chosen(run):
    with pytest.raises(CommandError, match="--map name=COLUMN"):
        run("symbol,project\nZRB,Zorbex\n")
    assert run("symbol,project\nZRB,Zorbex\n", "--map", "name=project")[0].startswith("1 added")
