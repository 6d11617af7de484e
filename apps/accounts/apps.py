from django.apps import AppConfig
from django.db.models.signals import pre_save


class AccountsConfig(AppConfig):
    name = "apps.accounts"

    def ready(self) -> None:
        from apps.accounts import sessions

        # A signal, since the model is Django's and is saved by code that is not ours.
        pre_save.connect(sessions.end_if_inactive, sender="auth.User")
