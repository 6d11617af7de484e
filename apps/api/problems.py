"""Errors as RFC 9457 problem details."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Any, NotRequired, TypedDict

import orjson
from django.core.exceptions import TooManyFieldsSent
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpResponse
from rest_framework.exceptions import APIException, ValidationError

from apps.core.errors import Refusal, TooFrequent

CONTENT_TYPE = "application/problem+json"
_MOST_ERRORS = 20


class FieldProblem(TypedDict):
    field: str
    message: str


class Problem(TypedDict):
    type: str
    title: str
    status: int
    detail: str
    errors: NotRequired[list[FieldProblem]]


def problem(status: int, detail: str, errors: list[FieldProblem] | None = None) -> HttpResponse:
    body = Problem(type="about:blank", title=HTTPStatus(status).phrase, status=status, detail=detail)
    if errors:
        body["errors"] = errors
    return HttpResponse(orjson.dumps(body), content_type=CONTENT_TYPE, status=status)


def unavailable() -> HttpResponse:
    response = problem(503, "The database is busy or unreachable. Try again.")
    response["Retry-After"] = "5"
    return response


def handle_exception(error: Exception, context: Any = None) -> HttpResponse | None:
    if isinstance(error, TooFrequent):
        response = problem(error.status, str(error))
        response["Retry-After"] = error.wait
        return response
    if isinstance(error, Refusal):
        return _about_fields(error.status, [FieldProblem(field=error.field or "", message=str(error))])
    if isinstance(error, ValidationError):
        return _about_fields(400, list(field_problems(error.detail))[:_MOST_ERRORS])
    if isinstance(error, APIException):
        return problem(error.status_code, str(error.detail))
    if isinstance(error, Http404):
        return problem(404, "There is nothing here.")
    if isinstance(error, TooManyFieldsSent):
        return problem(400, "There are too many parameters.")
    if isinstance(error, OperationalError | InterfaceError):
        return unavailable()
    return None


def _about_fields(status: int, errors: list[FieldProblem]) -> HttpResponse:
    detail = " ".join(f"{error['field']}: {error['message']}".removeprefix(": ") for error in errors)
    return problem(status, detail, [error for error in errors if error["field"]])


def field_problems(detail: Any, path: str = "") -> Iterator[FieldProblem]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            step = "" if name == "non_field_errors" else f"[{name}]" if isinstance(name, int) else f".{name}"
            yield from field_problems(inner, f"{path}{step}".removeprefix("."))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from field_problems(inner, path if isinstance(inner, str) else f"{path}[{index}]")
    else:
        yield FieldProblem(field=path, message=str(detail))
