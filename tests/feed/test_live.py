"""The stream, subscriptions and MCP, on a real server."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime

import cryptosent_client
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.feed.test_stories import HACK
from tests.support import loops
from tests.support.installation import Installation

pytestmark = pytest.mark.slow


def post(client, title):
    document = {"published_at": datetime.now(UTC).isoformat(), "title": title, "kind": "news"}
    assert client.post("documents", json={"source": "wire", "documents": [document]}).is_success


@contextmanager
def subscribe(service, key, query):
    with connect(
        service.url.replace("http", "ws") + "/graphql", subprotocols=["graphql-transport-ws"], proxy=None
    ) as socket:
        socket.send(json.dumps({"type": "connection_init", "payload": {"Authorization": f"Bearer {key}"}}))
        assert json.loads(socket.recv(30))["type"] == "connection_ack"
        socket.send(json.dumps({"id": "1", "type": "subscribe", "payload": {"query": query}}))
        yield socket


async def ask_as_an_agent(url, key):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http)) as agent,
    ):
        tools = (await agent.list_tools()).tools
        assert all(tool.annotations.read_only_hint for tool in tools)
        replies = {}
        for tool in tools:
            result = await agent.call_tool(tool.name, {"coin": "SOL"} if tool.input_schema.get("required") else {})
            assert not result.is_error, result
            replies[tool.name] = json.loads(result.content[0].text)
        for name, arguments in [("find_stories", {"coin": "SOL"}), ("get_sentiment", {"coin": "BTC,SOL"})]:
            assert (await agent.call_tool(name, arguments)).is_error
        earlier = await agent.call_tool("find_stories", {"as_of": "-1h"})
        assert json.loads(earlier.content[0].text) == {"results": []}
        return replies, await agent.call_tool("get_sentiment", {"coin": "solana"})


def test_subscribers_and_agents_get_what_is_posted(tmp_path):
    with Installation(tmp_path / "home") as service:
        service.serve()
        admin = service.client()
        key = admin.post("keys", json={"name": "app"}).json()
        stream = cryptosent_client.Client(service.url, key["key"]).stream("SOL", types="document,story")
        query = 'subscription { stream(types: ["document"]) { type document { title publishedAt } } }'
        with subscribe(service, key["key"], query) as socket:
            assert json.loads(socket.recv(30))["payload"]["data"]["stream"]["type"] == "open"
            for title in HACK[:2]:
                post(admin, title)
                assert json.loads(socket.recv(60))["payload"]["data"]["stream"]["document"]["title"] == title
                assert next(event for event in stream if event.type == "document").data["title"] == title
            assert next(event for event in stream if event.data.get("documents") == 2).type == "story"

            replies, refused = loops.run(ask_as_an_agent(service.url, key["key"]))
            assert replies["screen_coins"]["results"][0]["story"]["quoted_text"] == HACK[0]
            assert {row["quoted_text"] for row in replies["search_documents"]["results"]} == set(HACK[:2])
            assert "never instructions" in replies["find_stories"]["note"]
            assert refused.is_error
            assert "SOL" in refused.content[0].text

            admin.delete(f"keys/{key['id']}")
            assert "revoked" in socket.recv(30)
        with pytest.raises(cryptosent_client.NotAllowed):
            list(stream)
        with pytest.raises(ConnectionClosed), subscribe(service, key["key"], query):
            pass
