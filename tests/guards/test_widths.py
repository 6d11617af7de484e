"""Every page that the crawler finds, on the narrowest phone."""

from urllib.parse import urlencode

import pytest

from tests.support.crawler import crawl

WIDTH = 320


@pytest.mark.browser
@pytest.mark.slow
def test_no_page_is_wider_than_a_phone(page, furnished, admin_client):
    addresses = {
        request.page(): f"{request.address}?{urlencode(request.fields)}"
        for request, reply in crawl(lambda one: admin_client.get(one.address, one.fields))
        if request.method == "GET" and reply.status_code == 200 and b"</html>" in reply.content
    }
    page.context.add_cookies([{**page.context.cookies()[0], "value": admin_client.cookies["sessionid"].value}])
    page.set_viewport_size({"width": WIDTH, "height": 740})
    widths = {}
    for address in addresses.values():
        assert "login" not in page.goto(address).url
        widths[address] = page.evaluate("document.documentElement.scrollWidth")
    assert {"/admin/forecasts/scorecard/", "/admin/documents/source/add/"} <= {one.split("?")[0] for one in widths}
    assert {address: width for address, width in widths.items() if width > WIDTH} == {}
