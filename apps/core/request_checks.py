"""What no view should have to check in a request."""

import re
from collections.abc import Callable
from itertools import chain

from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse

NO_NUL = "Text cannot hold the NUL character."
TOO_LARGE = "This form or file is too large. Go back and send less, or import it by command."
MAX_FORM = 1_000_000
"""Bytes. Decoding a form takes up to 35 times its size in memory, and anyone can send one to the login page."""
_ROW_ID = re.compile("[0-9]{1,18}")


class RequestChecks:
    """Middleware. Keeps from views the text that a database cannot take, and says when a form is past a limit."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._next = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if "\0" in request.path_info:
            return _refusal(NO_NUL, 400)
        # The API checks its own parameters, so as to name the field.
        if hasattr(request, "caller"):
            return self._next(request)
        try:
            if request.content_type == "application/x-www-form-urlencoded" and len(request.body) > MAX_FORM:
                raise RequestDataTooBig
            # Cookies first: reading an upload looks up the session.
            if "\0" in "".join(request.COOKIES.values()) or any(
                "\0" in "".join([name, *values]) for name, values in chain(request.GET.lists(), request.POST.lists())
            ):
                return _refusal(NO_NUL, 400)
        except (RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent):
            return _refusal(TOO_LARGE, 413)
        # Admin hands the rows ticked in a list to the database unchecked.
        if not all(map(_ROW_ID.fullmatch, request.POST.getlist(ACTION_CHECKBOX_NAME))):
            return _refusal("A selected row's id is not a number.", 400)
        return self._next(request)


def _refusal(message: str, status: int) -> HttpResponse:
    return HttpResponse(message, "text/plain; charset=utf-8", status)
