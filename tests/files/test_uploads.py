import gzip

import pytest
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.test import Client

from apps.core import shared_files
from apps.documents.models import Document
from apps.markets import indicators
from apps.markets.coins import get_coin
from apps.markets.models import Candle
from apps.tables import streams
from apps.uploads import job, size_limit
from apps.uploads.models import State, Upload

ADD = "/admin/uploads/upload/add/"
POSTS = "date,text\n2023-06-14,Bitcoin <script>alert(1)</script> soars\n<b>never</b>,Ether sinks\n"


@pytest.fixture(autouse=True)
def _own_folder(settings, tmp_path):
    settings.HOME = tmp_path
    (tmp_path / "locks").mkdir()


def send(client, data, file_name="posts.csv", **fields):
    file = SimpleUploadedFile(file_name, data if isinstance(data, bytes) else data.encode())
    return client.post(ADD, {"file": file, "content": "documents", **fields}, follow=True)


def press(client, button, **fields):
    address = f"/admin/uploads/upload/{Upload.objects.first().pk}/change/"
    return client.post(address, {button: "1", "content": "documents", **fields}, follow=True)


def files():
    found = []
    for folder in shared_files.listed(shared_files.UPLOADS):
        with shared_files.borrowed(folder) as path:
            found += path.iterdir()
    return found


def test_documents_are_previewed_then_imported_in_the_background(admin_client):
    page = send(admin_client, gzip.compress(POSTS.encode()), "../my posts.csv.gz").text
    assert "Bitcoin &lt;script&gt;" in page and "&lt;b&gt;never" in page
    assert "Waiting" in press(admin_client, "import").text
    assert not Document.objects.exists()
    job.import_waiting()
    assert Document.objects.get().source.name == "my posts"
    page = press(admin_client, "import").text
    assert "1 added, 0 already known, 1 bad" in page and "&lt;b&gt;never" in page
    assert files() == []


def test_prices_and_indicators(admin_client):
    text, coin = "date,close\n2023-06-14,1650.5\n", get_coin("ETH").pk
    assert "Say which coin" in send(admin_client, text, content="prices").text
    assert "Daily ETH/USD candles" in send(admin_client, text, content="prices", coin=coin).text
    press(admin_client, "import", content="prices", coin=coin, venue="Mine")
    assert "1,650.5" in send(admin_client, text, content="indicator", name="fees").text
    press(admin_client, "import", content="indicator", name="fees")
    send(admin_client, "1700; 5; 5; 5\n", content="prices", coin=coin)
    press(admin_client, "import", content="prices", coin=coin, first_day="2023-06-15")
    job.import_waiting()
    assert list(Candle.objects.order_by("start").values_list("venue", "close")) == [("mine", 1650.5), ("file", 1700)]
    assert indicators.series("fees", None).values.tolist() == [1650.5]
    assert files() == []


def test_an_ambiguity_past_the_preview_is_settled_without_uploading_again(admin_client):
    send(admin_client, "date,text\n" + "2023-06-14,Bitcoin is up\n" * 300 + "01/02/2023,Bitcoin is down\n")
    press(admin_client, "import")
    job.import_waiting()
    page = admin_client.get(f"/admin/uploads/upload/{Upload.objects.get().pk}/change/").text
    assert "Line 302" in page and "Nothing was imported" in page
    press(admin_client, "import", date_order="dmy")
    job.import_waiting()
    assert sorted(document.published_at.month for document in Document.objects.all()) == [2, 6]


def test_a_file_that_cannot_be_read_is_not_queued_and_can_be_discarded(admin_client):
    send(admin_client, "date,words\n2023-06-14,up\n")
    assert "--map text=COLUMN" in press(admin_client, "import").text
    assert Upload.objects.get().state == State.PREVIEW
    assert "text=words" in press(admin_client, "preview", mapping="text = words").text
    press(admin_client, "discard")
    assert (files(), Upload.objects.count()) == ([], 0)


def test_a_file_that_no_one_imports_is_removed_after_an_hour(admin_client, travel):
    send(admin_client, POSTS)
    travel(minutes=59)
    job.import_waiting()
    assert len(files()) == 1
    travel(minutes=2)
    job.import_waiting()
    assert (files(), Upload.objects.get().state) == ([], State.EXPIRED)


@pytest.mark.parametrize(("attempts", "state"), [(1, State.DONE), (job.MAX_ATTEMPTS, State.FAILED)])
def test_an_import_that_was_cut_off_is_tried_again_but_not_for_ever(admin_client, attempts, state):
    send(admin_client, POSTS)
    Upload.objects.update(state=State.RUNNING, attempts=attempts)
    job.import_waiting()
    assert (files(), Upload.objects.get().state) == ([], state)


def test_an_upload_outlasts_a_full_disk(admin_client, monkeypatch):
    def fail(*_, **__):
        raise OperationalError("database or disk is full")

    send(admin_client, POSTS)
    press(admin_client, "import")
    with monkeypatch.context() as full:
        full.setattr(job, "import_documents", fail)
        for _ in range(job.MAX_ATTEMPTS + 1):
            with pytest.raises(OperationalError):
                job.import_waiting()
    job.import_waiting()
    assert (Upload.objects.get().state, Document.objects.count()) == (State.DONE, 1)


def test_a_file_that_unpacks_to_too_much_is_refused_on_arrival(admin_client):
    packed = gzip.compress(POSTS.encode() + b"\n" * 20_000_000)
    assert "An upload may unpack" in send(admin_client, packed).text
    assert (files(), Upload.objects.count()) == ([], 0)


def test_a_preview_stops_before_it_grows_costly(admin_client, monkeypatch):
    monkeypatch.setattr(streams, "GLANCE_BYTES", 100_000)
    assert "not enough for a preview" in send(admin_client, "date,text\n" + "01/02/2023,up\n" * 20_000).text


def test_large_bodies_are_refused_unread_and_from_strangers_sooner(admin_client, settings, monkeypatch):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000
    monkeypatch.setattr(size_limit, "MAX_UPLOAD", 10_000)
    stranger = Client(enforce_csrf_checks=True)
    stranger.cookies["csrftoken"] = "a" * 32
    assert [send(client, POSTS * 100).status_code for client in (admin_client, stranger)] == [200, 413]
    assert send(admin_client, POSTS * 1000).status_code == 413


def test_importing_takes_the_add_permission(admin_client, django_user_model):
    send(admin_client, POSTS)
    viewer = django_user_model.objects.create_user("viewer", is_staff=True)
    viewer.user_permissions.add(Permission.objects.get(codename="view_upload"))
    client = Client()
    client.force_login(viewer)
    assert send(client, POSTS).status_code == 403
    assert "soars" not in press(client, "import").text
    assert Upload.objects.get().state == State.PREVIEW


@pytest.mark.browser
def test_the_pages_in_a_browser(page, write):
    page.goto(ADD)
    assert not page.get_by_label("Indicator:").is_visible()
    page.get_by_label("File:").set_input_files(write("date,close\n01/02/2023,5\n", "eth.csv"))
    page.get_by_label("The file holds").select_option("prices")
    page.get_by_label("Coin:").select_option(label="ETH")
    page.get_by_role("button", name="Upload and preview").click()
    assert "--date-order" in page.get_by_role("alert").inner_text()
    page.get_by_label("Source:").wait_for(state="hidden")
    page.get_by_label("--date-order").select_option("dmy")
    page.get_by_role("button", name="Preview again").click()
    assert "2023-02-01" in page.locator("#preview").inner_text()
    page.get_by_role("button", name="Import", exact=True).click()
    assert page.locator("#state").inner_text() == "Waiting"
    job.import_waiting()
    assert "1 added" in page.locator("#result").inner_text()  # the page reloads itself


def test_a_workbook_is_settled_by_pasted_advice_and_links_to_its_undo(admin_client, workbook):
    rows, coin = [["date", "close"], ["2023-06-14", 1650.5]], get_coin("ETH").pk
    data, options = workbook(**{"Last year": rows, "Now": rows}).read_bytes(), {"content": "prices", "coin": coin}
    assert "rows=Last year" in send(admin_client, data, "BTC-USD.xlsx", **options).text
    options["mapping"] = "--map 'rows=Last year'"
    assert "add --force" in press(admin_client, "preview", **options).text
    press(admin_client, "import", force="on", **options)
    job.import_waiting()
    upload = Upload.objects.get()
    assert upload.imported.options == {"coin": "ETH", "force": True, "map": {"rows": "Last year"}}
    assert f"/admin/documents/import/{upload.imported_id}/" in press(admin_client, "import").text


def test_an_indicators_options(admin_client):
    options = {"content": "indicator", "name": "flow", "interval": "1w", "delay_hours": "0", "encoding": "cp1252"}
    send(admin_client, "date,value\n2023-06-14,5\n", content="indicator", name="flow")
    assert "periods of 7 days" in press(admin_client, "preview", **options).text
    press(admin_client, "import", **options)
    job.import_waiting()
    series = indicators.series("flow", None)
    assert (series.period, series.delay) == (7 * 86_400, 0)
