"""Sending the example requests of the OpenAPI schema."""

import orjson

from apps.api.openapi import examples
from tests.mocks.server import Mock
from tests.support.installation import eventually

_SECRETS = {"secret": "whsec_...", "key": "cs_..."}


def send_examples(client, url):
    """Each operation's name and response. Only ids that no example can know are filled in."""
    operations = dict(examples.operations(client.get(f"{url}/api/schema", params={"format": "json"}).json()))
    with Mock(lambda request: "") as receiver:
        ids = {"DELETE documents/{id}": {"id": client.get("documents").json()["results"][-1]["id"]}}
        ids["DELETE imports/{id}"] = {"id": client.get("imports").json()["results"][0]["id"]}
        ids["GET stories/{id}"] = {"id": client.get("stories").json()["results"][0]["id"]}
        for name in sorted(operations, key=lambda name: name == "DELETE alerts/{id}"):
            method, path = name.split()
            operation = operations[name]
            values = {one["name"]: one["example"] for one in operation.get("parameters", ()) if "example" in one}
            values |= ids.get(name, {})
            query = {key: value for key, value in values.items() if f"{{{key}}}" not in path}
            bodies = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("examples")
            body = bodies and next(iter(bodies.values()))["value"]
            if name == "POST alerts/{id}/test":
                client.patch("alerts/1", json={"url": receiver.url})
            response = client.request(method, path.format(**values), params=query, json=body)
            yield name, response
            if name == "POST keys":
                ids["DELETE keys/{id}"] = {"id": response.json()["id"]}
            if name == "POST alerts/{id}/test":
                eventually(lambda: client.get("alerts/1/deliveries?status=delivered").json()["results"])
                ids["POST alerts/{id}/deliveries/{delivery}/resend"] = {"delivery": response.json()["id"]}
                ids["DELETE alerts/{id}"] = {"id": 1}
                client.patch("alerts/1", json={"url": "https://bot.example/hook"})


def record(responses, url):
    replies = {
        name: _shortened(orjson.loads(response.text.replace(url, "http://127.0.0.1:8000")))
        for name, response in responses.items()
        if "json" in response.headers.get("Content-Type", "") and response.content
    }
    lines = [b"  %s: %s" % (orjson.dumps(name), orjson.dumps(reply)) for name, reply in replies.items()]
    examples.REPLIES.write_bytes(b"{\n%s\n}\n" % b",\n".join(lines))


def _shortened(value):
    if isinstance(value, dict):
        return {name: _SECRETS.get(name) or _shortened(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_shortened(inner) for inner in value[: 1 if value and isinstance(value[0], dict) else 4]]
    return value
