"""Mastodon, Hacker News, Discourse, Bitcointalk and Telegram."""

import re
from datetime import timedelta
from html import escape

from tests.mocks.server import PostMock, Reply, now

NOT_FOUND = Reply({"error": "Record not found"}, 404)


class Mastodon(PostMock):
    restricted = False  # answers 200 with []

    def answer(self, request):
        query = request.query
        if request.path.startswith("/api/v1/statuses/"):
            post = self.find(request.path.rpartition("/")[2])
            return self._row(post) if post else NOT_FOUND
        if self.restricted:
            return []
        if request.path == "/api/v1/statuses":
            return [self._row(post) for post in map(self.find, request.all("id[]")[:20]) if post]
        posts = self.newest(lambda post: post.id < float(query.get("max_id", "inf")))
        return [self._row(post) for post in posts[: min(40, int(query.get("limit", 20)))]]

    def _row(self, post):
        return {
            "id": str(post.id),
            "uri": f"https://toot.test/users/{post.author}/statuses/{post.id}",
            "created_at": post.iso,
            "content": f'<p>{escape(post.text)}</p><p><a href="/tags/bitcoin">#<span>bitcoin</span></a></p>',
            "account": {"acct": f"{post.author}@toot.test", "bot": False},
            "favourites_count": post.likes,
            "reblogs_count": 0,
            "replies_count": 0,
        }


class HackerNews(PostMock):
    def answer(self, request):
        query = request.query
        if "/items/" in request.path:
            return {} if self.find(request.path.rpartition("/")[2]) else NOT_FOUND
        if ids := re.findall(r"story_(\d+)", query["tags"]):
            return {"hits": [self._row(post) for post in map(self.find, ids) if post]}
        after, before = map(
            int, re.fullmatch(r"created_at_i>(\d+),created_at_i<(\d+)", query["numericFilters"]).groups()
        )
        size, page = int(query["hitsPerPage"]), int(query.get("page", 0))
        posts = self.newest(lambda post: after < post.epoch < before)[:1000]
        return {"hits": [self._row(post) for post in posts[page * size : (page + 1) * size]]}

    def _row(self, post):
        return {
            "objectID": str(post.id),
            "title": post.text,
            "author": post.author,
            "points": post.likes,
            "num_comments": None,
            "created_at_i": post.epoch,
        }


class Discourse(PostMock):
    SLOW_DOWN = Reply("Slow down, too many requests from this IP address.", 429, {"Retry-After": 45})

    def answer(self, request):
        if request.path != "/posts.json":
            post = self.find(request.path.removeprefix("/posts/").removesuffix(".json"))
            return self._row(post) if post else NOT_FOUND
        posts = self.newest(lambda post: post.id < float(request.query.get("before", "inf")))
        return {"latest_posts": [self._row(post) for post in posts[:50]]}

    def _row(self, post):
        return {
            "id": post.id,
            "topic_title": "A topic",
            "post_number": 2,
            "username": post.author,
            "created_at": post.iso,
            "raw": post.text,
            "cooked": f'<aside class="quote"><blockquote><p>A scam</p></blockquote></aside><p>{escape(post.text)}</p>',
            "actions_summary": [{"id": 2, "count": post.likes}],
        }


class Bitcointalk(PostMock):
    zone = timedelta(0)

    def answer(self, request):
        start = int(re.fullmatch(r"action=recent;start=(\d+)", request.raw_query)[1])
        clock = now() + self.zone
        tables = "".join(self._table(post, clock) for post in self.newest()[:100][start : start + 10])
        header = f'<div class="tborder"><span class="smalltext">{clock:%B %d, %Y, %I:%M:%S %p}</span></div>'
        return f'<html><body>{header}<div id="bodyarea">{tables}</div></body></html>'.encode("cp1252")

    def _table(self, post, clock):
        time = post.time + self.zone
        day = "<b>Today</b> at" if time.date() == clock.date() else f"{time:%B %d, %Y},"
        link = f'<a href="https://forum.test/index.php?topic=7.msg{post.id}#msg{post.id}">Re: A topic</a>'
        quotes = '<div class="quoteheader">Quote</div><div class="quote">A scam<div class="quote">Yes</div></div>'
        return (
            f'<table><tr class="titlebg2"><td class="middletext"><div>1</div><div><a href="?board=1">Board</a> / '
            f"<b>{link}</b></div><div>on: {day} {time:%I:%M:%S %p}</div></td></tr>"
            f'<tr><td class="catbg"><span>Started by <a>op</a> - Last post by <a>{post.author}</a></span></td></tr>'
            f'<tr><td><div class="post">{quotes}{escape(post.text)}</div></td></tr></table>'
        )


class Telegram(PostMock):
    """The preview of the channel `News`, oldest post first. A post with no text is a picture."""

    def answer(self, request):
        if not request.path.startswith("/s/"):
            return '<div class="tgme_page">If you have Telegram, you can contact this name right away.</div>'
        if request.path.lower() != "/s/news":
            return Reply(status=302, headers={"Location": request.path.removeprefix("/s")})
        posts = self.newest(lambda post: post.id < float(request.query.get("before", "inf")))
        more = f'<a class="tme_messages_more" data-before="{posts[19].id}"></a>' if len(posts) > 20 else ""
        return f'<section class="tgme_channel_history">{more}{"".join(map(self._post, posts[:20][::-1]))}</section>'

    def _post(self, post):
        quoted = '<a class="tgme_widget_message_reply"><div class="tgme_widget_message_text">A scam</div></a>'
        lines = escape(post.text).replace("\n", "<br/>")
        text = f'<div class="tgme_widget_message_text js-message_text">{lines}</div>' if lines else "<time>0:15</time>"
        date = f'<a class="tgme_widget_message_date"><time datetime="{post.time.isoformat()}">10:00</time></a>'
        return f'<div class="tgme_widget_message" data-post="News/{post.id}">{quoted}{text}{date}</div>'
