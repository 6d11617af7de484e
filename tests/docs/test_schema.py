import jsonschema
import pytest
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema

from apps.api.openapi.examples import operations

RECORD = "record it with `RECORD=1 pytest tests/docs`"


@pytest.fixture(scope="module")
def schema():
    GENERATOR_STATS.reset()
    return SchemaGenerator().get_schema(public=True)


def strict(shape):
    """As JSON Schema, refusing members that it does not name."""
    if not isinstance(shape, dict):
        return [strict(inner) for inner in shape] if isinstance(shape, list) else shape
    converted = {name: strict(inner) for name, inner in shape.items()}
    if shape.get("type") == "object" and "properties" in shape:
        converted["additionalProperties"] = False
    return {"anyOf": [converted, {"type": "null"}]} if shape.get("nullable") is True else converted


def test_the_schema_is_valid_and_made_without_warnings(schema):
    assert not GENERATOR_STATS, "run `cryptosent spectacular` to see them"
    validate_schema(schema)


def test_every_operation_has_an_example_that_fits_its_schema(schema):
    for name, operation in operations(schema):
        assert "summary" in operation, f"{name} is not in apps/api/openapi/examples.toml"
        if "requestBody" in operation:
            assert operation["requestBody"]["content"]["application/json"].get("examples"), name
        for status, response in operation["responses"].items():
            if reply := response.get("content", {}).get("application/json"):
                assert "examples" in reply, f"{name} has no example reply: {RECORD}"
                value = {key: inner for key, inner in reply["examples"]["demo"]["value"].items() if key != "simulated"}
                error = next(
                    jsonschema.Draft7Validator(
                        strict(reply["schema"] | {"components": schema["components"]})
                    ).iter_errors(value),
                    None,
                )
                assert error is None, f"The example reply of {name} is out of date: {RECORD}"
            else:
                assert status in ("204", "4XX", "503") or name in ("GET stream", "GET documents/export"), name


def test_the_schema_is_served_without_a_key_in_both_formats(client, schema):
    assert client.get("/api/schema/").text.startswith("openapi:")
    assert client.get("/api/schema", headers={"Accept": "application/json"}).json()["paths"].keys() == set(
        schema["paths"]
    )


@pytest.mark.browser
def test_examples_run_from_the_docs_page_and_the_explorer(page, api):
    page.goto("/api/docs/")
    page.click("button.authorize")
    page.fill(".auth-container input", api.key)
    page.click(".auth-container button.authorize")
    page.click(".btn-done")
    page.get_by_text("Sentiment by hour or day").click()
    page.click("button.execute")
    assert '"coin": "BTC"' in page.inner_text(".live-responses-table")

    page.get_by_role("link", name="GraphQL").evaluate("link => location.assign(link.href)")
    page.fill("#key", api.key)
    page.keyboard.press("Control+Enter")
    page.wait_for_selector("#status:has-text('200')")
    assert '"name": "Bitcoin"' in page.inner_text("#reply") and "errors" not in page.inner_text("#reply")
