from base64 import b64encode
from datetime import timedelta

from tests.mocks.server import BLOCK_PAGE, PostMock, Reply, now


def item(post, is_post):
    text = "[deleted]" if post.deleted else post.text
    common = {"id": f"p{post.id}", "created_utc": float(post.epoch), "author": post.author, "score": post.likes}
    if is_post:
        body = "[deleted]" if post.deleted else ""
        return {**common, "title": post.text, "selftext": body, "num_comments": 2, "upvote_ratio": 0.8}
    return {**common, "body": text, "link_id": "t3_a", "parent_id": "t3_a"}


class ArcticShift(PostMock):
    OVERLOADED = Reply({"data": None, "error": "Timeout. Maybe slow down a bit"}, 422)
    subreddit = "Bitcoin"  # every other one is empty; None fills them all with the same posts
    most = 100  # a search for more than this times out, every time

    def answer(self, request):
        query, is_post = request.query, "/posts/" in request.path
        if request.path.endswith("/ids"):
            posts = [post for post in self.posts if f"p{post.id}" in query["ids"].split(",")]
        elif int(query["limit"]) > 100 or query["sort"] != "asc":
            return Reply({"data": None, "error": "Invalid parameter"}, 400)
        elif int(query["limit"]) > self.most:
            return self.OVERLOADED
        else:
            after, before = int(query["after"]), float(query.get("before", "inf"))
            # The archive keeps a post that was removed, without its text.
            posts = [post for post in self.posts if after < post.epoch < before]
            posts = sorted(posts, key=lambda post: (post.time, post.id))[: int(query["limit"])]
            posts = posts if self.subreddit in (None, query["subreddit"]) else []
        young = now() - timedelta(hours=36)
        return {"data": [item(post, is_post) | ({"score": 1} if post.time > young else {}) for post in posts]}


class Reddit(PostMock):
    CLIENT_ID, SECRET = "reddit-client-7f3a", "reddit-secret-91bc"
    PRIVATE = Reply(BLOCK_PAGE, 403)
    reach = 1000
    logins = 0
    token = None

    def environment(self):
        names = {"CLIENT_ID": self.CLIENT_ID, "CLIENT_SECRET": self.SECRET, "USERNAME": "op"}
        return {
            f"CRYPTOSENT_REDDIT_{name}": value
            for name, value in (names | {"URL": self.url, "LOGIN_URL": self.url}).items()
        }

    def answer(self, request):
        authorization, query = request.headers["Authorization"], request.query
        if request.path == "/api/v1/access_token":
            basic = b64encode(f"{self.CLIENT_ID}:{self.SECRET}".encode()).decode()
            if authorization != f"Basic {basic}" or request.body != b"grant_type=client_credentials":
                return Reply({"message": "Unauthorized", "error": 401}, 401)
            self.logins += 1
            self.token = f"reddit-token-{self.port}-{self.logins}"
            return {"access_token": self.token, "expires_in": 86400}
        if authorization != f"bearer {self.token}" or "(by /u/" not in request.headers["User-Agent"]:
            return Reply({"message": "Unauthorized", "error": 401}, 401)
        assert query["raw_json"] == "1"
        prefix, after = "t1" if request.path.endswith("/comments") else "t3", None
        if request.path == "/api/info":
            posts = [post for post in self.posts if f"t3_p{post.id}" in query["id"].split(",")]
        else:
            listing = self.newest()[: self.reach]
            names = [f"{prefix}_p{post.id}" for post in listing]
            start = names.index(query["after"]) + 1 if query.get("after") in names else 0
            posts = listing[start : start + 100]
            after = names[start + 99] if start + 100 < len(names) else None
        children = [{"kind": prefix, "data": item(post, prefix == "t3")} for post in posts]
        headers = {"x-ratelimit-remaining": "99.0", "x-ratelimit-reset": "300"}
        return Reply({"kind": "Listing", "data": {"after": after, "children": children}}, headers=headers)
