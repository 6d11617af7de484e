import json
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.mocks.server import PostMock, now

POST = "app.bsky.feed.post"
EVENTS = "network.bsky.jetstream.subscribeEvents"
TOO_SLOW = {"$type": "error", "error": "ConsumerTooSlow"}


def uri(post):
    return f"at://did:plc:{post.author}/{POST}/{post.id}"


def frame(kind, time=None, **fields):
    stamp = {"time": time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")} if time else {}
    return {"$type": "message", "payload": {"$type": f"{EVENTS}#{kind}", **stamp, **fields}}


class Bluesky(PostMock):
    """Jetstream v2 at `stream_url`, and getPosts at `url`."""

    reach = timedelta(hours=36)
    too_slow_after = None  # frames, on the next connection
    refuse_with = None  # an HTTP status
    silent = False
    rewind = timedelta(0)  # replay starts this long before the cursor
    frozen_at = None  # the stream repeats this moment
    connections = 0
    encode = staticmethod(json.dumps)

    def __init__(self):
        super().__init__()
        self.events = []  # (time, frame), beside the creation of each post

    def delete(self, post):
        post.deleted = True
        self.events.append((time := datetime.now(UTC), self._commit(post, "delete", time)))

    def close_account(self, author, status="deleted"):
        time, did = datetime.now(UTC), f"did:plc:{author}"
        self.events.append((time, frame("account", time, did=did, account={"active": False, "status": status})))

    def answer(self, request):
        uris = request.all("uris")
        assert len(uris) <= 25
        posts = self.newest(lambda post: uri(post) in uris)
        return {"posts": [{"uri": uri(post), "indexedAt": post.iso, "likeCount": post.likes} for post in posts]}

    def _commit(self, post, operation, time):
        record = {"record": {"text": post.text, "createdAt": post.iso}} if operation == "create" else {}
        did = f"did:plc:{post.author}"
        return frame("commit", time, did=did, operation=operation, collection=POST, rkey=str(post.id), **record)

    def _check(self, connection, request):
        query = parse_qs(urlsplit(request.path).query)
        if self.refuse_with or query.get("collections") != [POST]:
            return connection.respond(self.refuse_with or 400, "InvalidRequest")
        if int(query["cursor"][0]) < 10**15:
            return connection.respond(400, "CursorTooOld")
        return None

    def _stream(self, connection):
        self.connections += 1
        cursor = int(parse_qs(urlsplit(connection.request.path).query)["cursor"][0])
        since, floor = datetime.fromtimestamp(cursor / 1e6, UTC) - self.rewind, now() - self.reach
        frames = [frame("info", name="OutdatedCursor")] if since < floor else []
        posts = events = 0
        too_slow_after, self.too_slow_after = self.too_slow_after, None
        with suppress(ConnectionClosed):
            while not self.stopping.is_set():
                new_posts, new_events = self.posts[posts:], self.events[events:]
                posts, events = posts + len(new_posts), events + len(new_events)
                new = new_events + [(post.time, self._commit(post, "create", post.time)) for post in new_posts]
                frames += [event for time, event in sorted(new, key=lambda pair: pair[0]) if time >= max(since, floor)]
                if too_slow_after is not None:
                    frames[too_slow_after:], too_slow_after = [TOO_SLOW], None
                elif not frames:  # the network is never quiet
                    frames.append(frame("identity", self.frozen_at or datetime.now(UTC), did="did:plc:someone"))
                for event in [] if self.silent else frames:
                    connection.send(self.encode(event))
                frames = []
                with suppress(TimeoutError):
                    connection.recv(0.02)

    def __enter__(self):
        self.stream = serve(self._stream, "127.0.0.1", 0, process_request=self._check, compression=None)
        self.stream_url = f"ws://127.0.0.1:{self.stream.socket.getsockname()[1]}"
        threading.Thread(target=self.stream.serve_forever, daemon=True).start()
        return super().__enter__()

    def __exit__(self, *exception):
        super().__exit__(*exception)
        self.stream.shutdown()
