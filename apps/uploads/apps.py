from django.apps import AppConfig


class UploadsConfig(AppConfig):
    name = "apps.uploads"
    verbose_name = "Files"
