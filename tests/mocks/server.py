import json
import random
import socket
import sys
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    raw_query: str
    headers: object
    body: bytes
    time: float = field(default_factory=lambda: datetime.now(UTC).timestamp())

    @property
    def query(self):
        return {name: values[0] for name, values in parse_qs(self.raw_query).items()}

    def all(self, name):
        return parse_qs(self.raw_query).get(name, [])


@dataclass
class Reply:
    body: object = b""  # bytes, text (sent as HTML) or JSON
    status: int = 200
    headers: dict = field(default_factory=dict)
    stall_at: int | None = None  # send this many bytes of the body, then hang until the server stops
    cut_at: int | None = None  # send this many, then hang up
    drip_s: float = 0  # the pause before each byte of the reply, headers included


BLOCK_PAGE = "<!DOCTYPE html><html><body><h1>Checking your browser</h1></body></html>"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        mock, target = self.server.mock, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, unquote(target.path), target.query, self.headers, body)
        mock.requests.append(request)
        reply = (mock.queued.pop(0) if mock.queued else None) or mock.down or mock.answer(request)
        mock.stopping.wait(mock.latency_s)
        with suppress(OSError):
            self._send(reply if isinstance(reply, Reply) else Reply(reply), mock)

    do_POST = do_GET

    def _send(self, reply, mock):
        body, kind = reply.body, "text/html"
        if not isinstance(body, bytes | str):
            body, kind = json.dumps(body), "application/json"
        body = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": kind, "Content-Length": len(body), **reply.headers}
        lines = [f"HTTP/1.1 {reply.status} X", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        limit = reply.cut_at if reply.stall_at is None else reply.stall_at
        data = "\r\n".join(lines).encode() + body[:limit]
        if limit is not None or reply.drip_s:
            self.close_connection = True
        if reply.drip_s:
            for byte in data:
                mock.stopping.wait(reply.drip_s)
                self.wfile.write(bytes([byte]))
        else:
            self.wfile.write(data)
        if reply.stall_at is not None:
            mock.stalled.set()
            mock.stopping.wait()

    def log_message(self, *args):
        pass


class Mock:
    latency_s = 0

    def __init__(self, answer=None):
        self.requests = []
        self.queued = []
        self.down = None
        self.stalled = threading.Event()
        self.stopping = threading.Event()
        if answer:
            self.answer = answer

    def answer(self, request):
        return Reply({"error": "Not found"}, 404)

    def fail(self, *replies):
        """The next requests get these replies; None lets one through."""
        self.queued += replies

    def __enter__(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.mock = self
        self.server.handle_error = lambda *args: None if self.stopping.is_set() else _print_unless_hung_up()
        self.port = self.server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        self.thread = threading.Thread(target=self._serve, daemon=True)
        self.thread.start()
        return self

    def _serve(self):
        while not self.stopping.is_set():
            self.server.handle_request()

    def __exit__(self, *exception):
        self.stopping.set()
        socket.create_connection(("127.0.0.1", self.port)).close()
        self.thread.join()
        self.server.server_close()


def _print_unless_hung_up():
    if not isinstance(sys.exc_info()[1], ConnectionError):
        traceback.print_exc()


@dataclass
class Post:
    id: int
    time: datetime
    text: str
    author: str = "al"
    likes: int = 1
    deleted: bool = False

    @property
    def epoch(self):
        return int(self.time.timestamp())

    @property
    def iso(self):
        return self.time.strftime("%Y-%m-%dT%H:%M:%S.000Z")


def now():
    return datetime.now(UTC).replace(microsecond=0)


MOODS = ["rallies to a record on strong demand", "crashes as holders panic and sell", "trades sideways"]
TOPICS = """market desk fund miner wallet ledger bank court chart volume trader week network fee supply exchange office
    region survey board index bond budget census harbor factory energy labor housing retail export import tariff quarter
    meeting election senate agency company startup merger product customer software hardware device payment invoice
    salary pension mortgage insurance shipping airline railway weather harvest metal copper silver timber cotton"""


class PostMock(Mock):
    """A service that holds posts. Ids rise with time."""

    def __init__(self):
        super().__init__()
        self.posts = []

    def add(self, count=1, *, every=timedelta(minutes=1), ago=timedelta(minutes=1), text=None):
        """Add posts, oldest first, of which the last was published `ago`."""
        first, newest = len(self.posts), now() - ago
        for index in range(count):
            id = first + index + 1
            topics = " ".join(random.Random(f"{self.port} {id}").sample(TOPICS.split(), 10))  # or it would be a copy
            coin = ("Bitcoin ($BTC)", "Ethereum ($ETH)")[id % 2]  # plain enough to count on an open network too
            words = text or f"{coin} {MOODS[id % 3]}, says crypto report {id} on the {topics}"
            self.posts.append(Post(id, newest - every * (count - 1 - index), words, f"user{id % 50}"))
        return self.posts[first:]

    def newest(self, keep=lambda post: True):
        shown = [post for post in self.posts if not post.deleted and keep(post)]
        return sorted(shown, key=lambda post: (post.time, post.id), reverse=True)

    def find(self, id):
        return next((post for post in self.posts if str(post.id) == str(id) and not post.deleted), None)
