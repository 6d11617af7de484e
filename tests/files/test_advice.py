"""The advice in a refusal works: the options that it names, added to the command, import the file."""

import io
import json
import re
import shlex

import pytest
from django.core.management import CommandError, call_command

from apps.core.clock import DAY, HOUR
from apps.markets import candles, indicators
from apps.markets.coins import get_coin
from apps.markets.models import Candle

T = 1686700800  # 2023-06-14
PRICES = ("import_prices", "--coin", "BTC")
INDICATOR = ("import_indicator", "--name", "x")
DOCUMENTS = ("import_documents",)
_OPTIONS = re.compile(r"(?:--force|--[a-z-]+ (?:'[^']+'|[^ ']*[^ .,']))(?: --map [^ ]*[^ .,])*")

pytestmark = pytest.mark.django_db


def follow_advice(command, path):
    with pytest.raises(CommandError) as refusal:
        call_command(command[0], path, *command[1:], stderr=io.StringIO())
    advice, out = _OPTIONS.findall(str(refusal.value))[0], io.StringIO()
    call_command(command[0], path, *command[1:], *shlex.split(advice), stdout=out, stderr=io.StringIO())
    assert re.search(r"^[1-9][0-9]* added.* 0 bad$", out.getvalue(), re.MULTILINE), out.getvalue()


def days(header, *cells, start=T, step=DAY):
    return header + "\n" + "".join(f"{start + n * step},{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        (PRICES, "ADA_USDT-1d.csv", days("time,close", 5)),
        (PRICES, "KRAKEN_BTCEUR, 1D.csv", days("time,close", 5)),
        (PRICES, "a", days("time,close,coin name", "5,Dogecoin")),
        (PRICES, "a", days("time,close,Money", "5,EUR")),
        (PRICES, "a", days("time,close", 5, 5, 5, 5, step=7 * DAY)),
        (PRICES, "a", "date,close\n2023-06-14 08:00,5\n2023-06-15 08:00,5\n"),
        (PRICES, "a", "date,close\n2023-06-14 19:00,5\n2023-06-15 19:00,5\n"),
        (PRICES, "a", "date;close\n2023-06-14;1.234\n"),
        (PRICES, "a", "date,close,Close\n2023-06-14,5,6\n"),
        (PRICES, "coin_Stellar.csv", days("time,close", 5)),
        (PRICES, "Bitcoin Euro history.csv", days("time,close", 5)),
        (PRICES, "BTC-CZK.csv", days("time,close", 5)),
        (PRICES, "a", days("time,close", "R$ 5")),
        (PRICES, "a", days("time,close", "5 EUR")),
        (PRICES, "a", json.dumps({"error": [], "result": {"XXBTZEUR": [[T, 5, 5, 5, 5]], "last": T}})),
        (PRICES, "a", json.dumps({"result": {"XETHZUSD": [[T, 5, 5, 5, 5]]}})),
        (PRICES, "a", json.dumps({"result": {"symbol": "ETHUSDT", "list": [[T, 5, 5, 5, 5]]}})),
        (PRICES, "a", json.dumps({"ticker": "X:ETHUSD", "results": [{"t": T, "c": 5}]})),
        (PRICES, "a", json.dumps({"meta": {"symbol": "BTC", "currency": "EUR"}, "values": [{"t": T, "c": 5}]})),
        (("import_prices", "--coin", "SHIB"), "1000SHIBUSDT-1d.csv", days("time,close", 0.02)),
        ((*INDICATOR, "--coin", "BTC"), "eth_transactions.csv", days("time,value", 1)),
        (INDICATOR, "a", "value,class,date\n14-06-2023,40,Fear\n"),
        (INDICATOR, "a", days("time,Our count,Theirs", "1,2")),
        (INDICATOR, "a", days("time,value", 1, 2, 3, step=30 * DAY)),
        (INDICATOR, "a", json.dumps({"one series": [{"x": T, "y": 1}], "another": [{"x": T, "y": 2}]})),
        (DOCUMENTS, "a", "Opened,Closed,text\n2023-06-14,2023-06-15,Up\n"),
        (DOCUMENTS, "a", "date,text\n01/02/2023,Up\n"),
        (DOCUMENTS, "a", "date,text\n2023-06-14 09:00 CST,Up\n"),
        (DOCUMENTS, "a", "date,text\n2023-06-14,Up\n".encode("utf-16-le")),
    ],
)
def test_following_the_advice_imports_the_file(write, command, name, content):
    follow_advice(command, write(content, name))


def test_a_sheet_is_chosen_as_advised(workbook):
    rows = [["date", "close"], ["2023-06-14", 5]]
    follow_advice(PRICES, workbook(**{"Last year": rows, "This year": rows}))


@pytest.mark.parametrize("order", ["ochl", "lhoc", "vchlo"])
def test_calm_hours_in_another_order_are_put_right(write, order):
    bars = [{"o": 9400 + n, "h": 9405 + n, "l": 9398 + n, "c": 9401 + n, "v": 7e6} for n in range(4)]
    path = write(json.dumps([[T + n * HOUR, *map(bar.get, order), 1] for n, bar in enumerate(bars)]))
    follow_advice(PRICES, path)
    assert Candle.objects.values_list("open", "high", "low", "close").earliest("start") == (9400, 9405, 9398, 9401)


def test_candles_stamped_at_their_end_are_read_as_the_note_says(write):
    path, out = write(json.dumps([[T + n * 4 * HOUR, 5, 9, 1, n + 1] for n in range(8)])), io.StringIO()
    call_command(*PRICES[:1], path, *PRICES[1:], stdout=out)
    call_command(
        *PRICES[:1], path, *PRICES[1:], "--venue", "ends", *_OPTIONS.findall(out.getvalue().splitlines()[0])[0].split()
    )
    assert Candle.objects.filter(close=7).count() == 1


def test_a_count_that_is_text_can_be_left_out(write):
    path, errors = write("date,text,comments\n2023-06-14,Up,Nice post\n"), io.StringIO()
    with pytest.raises(CommandError):
        call_command(*DOCUMENTS, path, stderr=errors)
    call_command(*DOCUMENTS, path, *_OPTIONS.findall(errors.getvalue())[0].split(), stdout=(out := io.StringIO()))
    assert "1 added" in out.getvalue()


def test_days_that_start_at_a_local_midnight_get_their_own_date(write):
    follow_advice(INDICATOR, write(days("time,value", 1, 2, start=T - 2 * HOUR)))
    assert indicators.series("x", None).starts[0] == T


@pytest.mark.parametrize(
    ("later", "close", "is_far"), [(0, 130, False), (0, 2600, True), (5, 4, True), (700, 900, False)]
)
def test_prices_far_from_the_stored_ones_need_insisting_on(write, later, close, is_far):
    bar = candles.Bar(T, None, None, None, 100, None)
    candles.store(get_coin("BTC").pk, [bar], interval=DAY, venue="kraken", quote="USD", volume_unit="")
    path = write(days("time,close", close, start=T + later * DAY))
    if is_far:
        follow_advice(PRICES, path)
    else:
        call_command(*PRICES[:1], path, *PRICES[1:])
    assert Candle.objects.filter(close=close).exists()
