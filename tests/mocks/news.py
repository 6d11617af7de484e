import hashlib
import math
from datetime import datetime, timedelta
from email.utils import format_datetime
from html import escape

from tests.mocks.server import PostMock, Reply


class Feed(PostMock):
    """The latest 20 items at /feed, which /moved redirects to with a 308."""

    def answer(self, request):
        if request.path == "/moved":
            return Reply(status=308, headers={"Location": "/feed"})
        items = "".join(
            f"<item><title>{escape(post.text)}</title><link>https://news.test/{post.id}?utm_source=rss</link>"
            f"<guid isPermaLink='false'>item-{post.id}</guid><pubDate>{format_datetime(post.time)}</pubDate></item>"
            for post in self.newest()[:20]
        )
        etag = f'"{hashlib.sha256(items.encode()).hexdigest()}"'
        if request.headers["If-None-Match"] == etag:
            return Reply(status=304)
        return Reply(rss(items), headers={"ETag": etag, "Content-Type": "application/rss+xml"})


def rss(items):
    return f'<?xml version="1.0" encoding="UTF-8"?><rss version="2.0"><channel><title>N</title>{items}</channel></rss>'


class WordPress(PostMock):
    zone = timedelta(hours=-8)  # bounds are read in the site's own time

    def answer(self, request):
        query = request.query
        if not request.path.endswith("/posts"):
            post = self.find(request.path.rpartition("/")[2])
            return self._row(post) if post else Reply({"code": "rest_post_invalid_id"}, 404)
        if "include" in query:
            return [self._row(post) for post in map(self.find, query["include"].split(",")) if post]
        after = datetime.fromisoformat(query["after"]) - self.zone
        posts = self.newest(lambda post: post.time > after)
        size, page = int(query["per_page"]), int(query["page"])
        pages = math.ceil(len(posts) / size)
        if size > 100 or (posts and page > pages):
            return Reply({"code": "rest_post_invalid_page_number"}, 400)
        rows = [self._row(post) for post in posts[(page - 1) * size : page * size]]
        return Reply(rows, headers={"X-WP-Total": len(posts), "X-WP-TotalPages": pages})

    def _row(self, post):
        title = escape(post.text).replace("’", "&#8217;")
        return {
            "id": post.id,
            "date_gmt": post.iso[:19],
            "link": f"https://site.test/{post.id}",
            "title": {"rendered": title},
            "excerpt": {"rendered": f"<p>The post <a href='x'>{title}</a> appeared first on <a>Bitcoin Site</a>.</p>"},
        }


class Announcements(PostMock):
    """OKX, KuCoin and Bybit, each at its own path."""

    THROTTLED = Reply({"code": "50011", "msg": "Too Many Requests", "data": []})
    promotions = ()

    def answer(self, request):
        query = request.query
        page, size = (
            int(query.get("page") or query["currentPage"]),
            int(query.get("limit") or query.get("pageSize", 20)),
        )
        rows = [
            (post.text, f"https://exchange.test/{post.id}", post.epoch * 1000, post in self.promotions)
            for post in self.newest()[(page - 1) * size : page * size]
        ]
        if request.path == "/api/v5/support/announcements":
            kinds = ("announcements-new-listings", "latest-events")
            details = [
                {"title": text, "url": url, "pTime": str(time), "annType": kinds[ad]} for text, url, time, ad in rows
            ]
            return {"code": "0", "msg": "", "data": [{"details": details, "totalPage": "9"}]}
        if request.path == "/api/v3/announcements":
            kinds = (["latest-announcements", "new-listings"], ["latest-announcements", "activities"])
            items = [
                {"annTitle": text, "annDesc": text, "annUrl": url, "cTime": time, "annType": kinds[ad]}
                for text, url, time, ad in rows
            ]
            return {"code": "200000", "data": {"currentPage": page, "items": items}}
        kinds = ({"key": "new_crypto"}, {"key": "latest_activities"})
        items = [
            {"title": text, "description": "", "url": url, "dateTimestamp": 0, "publishTime": time, "type": kinds[ad]}
            for text, url, time, ad in rows
        ]
        return {"retCode": 0, "retMsg": "OK", "result": {"list": items}}
