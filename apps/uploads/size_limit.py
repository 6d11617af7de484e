from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.core.files.uploadhandler import FileUploadHandler

MAX_UPLOAD = 200 * 2**20


class SizeLimit(FileUploadHandler):
    """Refuses a large body before any of it is stored. Django has no limit on files, and spools them before a view
    can ask who sent them."""

    def handle_raw_input(self, input_data: Any, meta: Any, content_length: int, *_: Any, **__: Any) -> None:  # type: ignore[override]
        if content_length <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return
        is_staff = getattr(getattr(self.request, "user", None), "is_staff", False)
        if not is_staff or content_length > MAX_UPLOAD + 2**16:
            raise RequestDataTooBig(f"An upload may have {MAX_UPLOAD >> 20} MB, and only from a signed-in admin.")

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes:
        return raw_data

    def file_complete(self, file_size: int) -> None:
        return None
