import os

import django

from apps.core.processes import end_with_parent

end_with_parent()
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cryptosent.settings")
django.setup(set_prefix=False)

from apps.accounts.usage import start_saving  # noqa: E402  (needs Django to be set up)
from apps.operations.web.application import Application  # noqa: E402

application = Application()
start_saving()
