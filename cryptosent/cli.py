"""The `cryptosent` command."""

import gc
import os
import sys

# These must work on a database that is missing, broken or about to be replaced, or leave an old one as it is.
NEED_NO_SETUP = {
    *("help", "version", "check", "makemigrations", "migrate", "showmigrations", "dbshell"),
    *("backup", "restore"),
}
NEED_REDIS = {"up", "web", "worker", "beat"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cryptosent.settings")
    # Spare BLAS threads spin between the small products made here, and take the core from real work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Batches make many short-lived lists and hardly any cycles, so frequent collections find nothing.
    gc.set_threshold(50_000)
    arguments = sys.argv[1:]
    # Settings are read before a command parses its options, and child processes must inherit these two.
    if "--offline" in arguments:
        os.environ["CRYPTOSENT_OFFLINE"] = "1"
        arguments.remove("--offline")
    if arguments[:1] == ["up"] and "--demo" in arguments:
        os.environ["CRYPTOSENT_DEMO"] = "1"

    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line, get_commands
    from django.db import OperationalError

    from apps.core.errors import Refusal

    try:
        django.setup()
        if arguments and arguments[0] in get_commands().keys() - NEED_NO_SETUP and not {"-h", "--help"} & {*arguments}:
            from apps.core.servers import check_redis
            from apps.core.setup import ensure_set_up

            if arguments[0] in NEED_REDIS:
                check_redis()
            ensure_set_up()
        execute_from_command_line(["cryptosent", *arguments])
    except (ImproperlyConfigured, Refusal) as error:
        sys.exit(f"Error: {error}")
    except OperationalError as error:
        sys.exit(f"Error: the database failed: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
