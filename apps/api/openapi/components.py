"""OpenAPI schemas of reply types. Each row type is a named component, so that generated clients have named types."""

from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints, is_typeddict

from drf_spectacular.plumbing import resolve_type_hint

UNNAMED = "Results"
_named: dict[str, tuple[Any, dict[str, Any]]] = {}


def schema_of(hint: Any) -> dict[str, Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if is_typeddict(hint):
        return _of_row(hint)
    if origin is list:
        return {"type": "array", "items": schema_of(arguments[0])}
    if origin is dict and arguments[1] is not Any:
        return {"type": "object", "additionalProperties": schema_of(arguments[1])}
    if origin in (Union, UnionType):
        choices = [schema_of(one) for one in arguments if one is not NoneType]
        schema = choices[0] if len(choices) == 1 else {"oneOf": choices}
        if NoneType not in arguments:
            return schema
        # OpenAPI 3.0 ignores whatever stands beside a reference.
        return ({"allOf": [schema]} if "$ref" in schema else schema) | {"nullable": True}
    return resolve_type_hint(hint)


def _of_row(row: Any) -> dict[str, Any]:
    fields = get_type_hints(row)
    schema: dict[str, Any] = {"type": "object", "properties": {name: schema_of(one) for name, one in fields.items()}}
    if required := [name for name in fields if name in row.__required_keys__]:
        schema["required"] = required
    if row.__doc__:
        schema["description"] = row.__doc__
    if (name := row.__name__.removesuffix("Row")) == UNNAMED:
        return schema
    if _named.setdefault(name, (row, schema))[0] is not row:
        raise TypeError(f"Two reply types are called {name}.")
    return {"$ref": f"#/components/schemas/{name}"}


def add_components(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """A hook of drf-spectacular."""
    schemas = result["components"].setdefault("schemas", {})
    if both := schemas.keys() & _named:
        raise TypeError(f"A request and a reply are both called {both.pop()}.")
    schemas |= {name: schema for name, (_, schema) in sorted(_named.items())}
    return result
