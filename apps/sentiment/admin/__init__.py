from apps.sentiment.admin import documents, series  # noqa: F401
