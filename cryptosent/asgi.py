import os

import django
from django.db import connections

from apps.core.processes import end_with_parent, tune_for_serving

end_with_parent()
tune_for_serving()  # here, since a web worker is spawned and inherits little
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cryptosent.settings")
django.setup(set_prefix=False)

from apps.accounts.usage import start_saving  # noqa: E402  (needs Django to be set up)
from apps.core.setup import take_secrets  # noqa: E402
from apps.operations.web.application import Application  # noqa: E402

take_secrets()
connections.close_all()
application = Application()
start_saving()
