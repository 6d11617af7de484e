from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from apps.core import sql


def healthz(request: HttpRequest) -> JsonResponse:
    """Healthy means able to serve reads, which need the database and nothing else."""
    try:
        sql.rows("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "database unreachable"}, status=503)
    return JsonResponse({"status": "ok"})
