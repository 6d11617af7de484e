"""WebSocket over a guarded connection. Redirects are not followed."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import httpcore
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import connect

from apps.core.outbound import guard
from apps.core.outbound.errors import OutboundError, Rejected, TimedOut
from apps.core.outbound.http import DEADLINE_S, tls_context, user_agent

MAX_MESSAGE_BYTES = 4_000_000

Receive = Callable[[float], str | bytes | None]


@contextmanager
def websocket(url: str, *, deadline_s: float = DEADLINE_S, max_bytes: int = MAX_MESSAGE_BYTES) -> Iterator[Receive]:
    """Yield `receive(timeout)`, which gives the next message, or None when none came in time."""
    target = guard.check_url(url, ("ws", "wss"))
    host, secure = target.raw_host.decode(), target.scheme == "wss"
    deadline = guard.Deadline(deadline_s)

    def receive(timeout: float) -> str | bytes | None:
        try:
            return connection.recv(timeout)
        except TimeoutError:
            return None
        except ConnectionClosed as error:
            raise OutboundError(f"The stream from {host} ended: {error}") from None

    with ExitStack() as stack:
        try:
            stream = guard.connect(host, target.port or (443 if secure else 80), deadline)
            stack.callback(stream.close)
            sock = stream.get_extra_info("socket")
            sock.settimeout(None)
            opening = connect(
                str(target),
                sock=sock,
                ssl=tls_context() if secure else None,
                user_agent_header=user_agent(),
                open_timeout=deadline.left(),
                # A server that is still streaming answers neither pings nor a close in good time.
                ping_interval=None,
                close_timeout=0.2,
                max_size=max_bytes,
            )
            connection = stack.enter_context(opening)
        except InvalidStatus as error:
            status = error.response.status_code
            raise Rejected(f"{host} answered {status} instead of opening the stream.", status) from None
        except (httpcore.TimeoutException, TimeoutError):
            raise TimedOut(f"{host} did not answer in time.") from None
        except (httpcore.NetworkError, OSError, WebSocketException, ValueError):
            raise OutboundError(f"The stream from {host} could not be opened.") from None
        yield receive
