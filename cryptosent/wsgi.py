import os

from django.core.wsgi import get_wsgi_application

from apps.core.processes import end_with_parent

end_with_parent()
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cryptosent.settings")
application = get_wsgi_application()

from apps.accounts.usage import start_saving  # noqa: E402  (needs Django to be set up)
from apps.core.request_checks import Utf8Request  # noqa: E402

application.request_class = Utf8Request
start_saving()
