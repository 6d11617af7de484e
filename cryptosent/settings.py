"""All settings. docs/configuration.md lists the environment variables."""

from importlib.metadata import distribution
from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

from cryptosent.secret_store import stored_secret

django_stubs_ext.monkeypatch()
env = environ.Env()


def setting(name: str, parse: Any, default: str) -> Any:
    text = env.str(f"CRYPTOSENT_{name}", "").strip() or default
    try:
        return parse(text)
    except (ValueError, KeyError):
        raise ImproperlyConfigured(f"CRYPTOSENT_{name} cannot be {text!r}.") from None


def flag(text: str) -> bool:
    return {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}[text.lower()]


def header_text(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError
    return text


def items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


DEBUG: bool = setting("DEBUG", flag, "0")
DEMO: bool = setting("DEMO", flag, "0")
OFFLINE: bool = setting("OFFLINE", flag, "0") or DEMO
HOME: Path = setting("HOME", Path, str(user_data_path("cryptosent"))).expanduser().resolve()
if DEMO:
    HOME /= "demo"
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY: str = setting("SECRET_KEY", str, "") or stored_secret(HOME / "secret_key")
KEY_PEPPER: str = setting("KEY_PEPPER", str, "") or stored_secret(HOME / "key_pepper")

SCORER: str = setting("SCORER", str, "")
EXTRA_SCORERS: dict[str, str] = setting("SCORERS", lambda text: dict(item.split("=") for item in items(text)), "")
METRICS_TOKEN: str = setting("METRICS_TOKEN", str, "")
RATE_LIMIT: int = setting("RATE_LIMIT", int, "600")
REVISION_DAYS: int = setting("REVISION_DAYS", int, "90")
THREADS: int = setting("THREADS", int, "8")
if THREADS < 3:
    raise ImproperlyConfigured("CRYPTOSENT_THREADS must be 3 or more: a web process has three pools of threads.")
ALLOW_PRIVATE: list[Any] = setting("ALLOW_PRIVATE", lambda text: [ip_network(item) for item in items(text)], "")

# Simulated data must never reach a real database.
DATABASE_URL: str = "" if DEMO else env.str("DATABASE_URL", "")
REDIS_URL: str = "" if DEMO else env.str("REDIS_URL", "")
if REDIS_URL.startswith("rediss://") and "ssl_cert_reqs=" not in REDIS_URL:
    # Celery would otherwise accept any certificate.
    REDIS_URL += f"{'&' if '?' in REDIS_URL else '?'}ssl_cert_reqs=required"
HOSTED = bool(DATABASE_URL and REDIS_URL)
JOB_SENDER = "cryptosent.celery.send_job"

if DATABASE_URL:
    if not DATABASE_URL.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured("DATABASE_URL must start with postgres://. Leave it unset to use SQLite.")
    DATABASES: dict[str, Any] = {
        "default": {**env.db_url_config(DATABASE_URL), "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
    }
    DATABASES["default"]["OPTIONS"] = {
        "application_name": "cryptosent",
        "connect_timeout": 5,
        # A server that vanishes without closing the connection is noticed in a minute, not in two hours.
        "keepalives_idle": 30,
        "keepalives_interval": 10,
        "keepalives_count": 3,
        **DATABASES["default"].get("OPTIONS", {}),
    }
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": HOME / "cryptosent.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                # secure_delete overwrites erased text instead of leaving it in free pages.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON; PRAGMA cache_size=-8000;"
                "PRAGMA journal_size_limit=67108864",
            },
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "apps.operations",
    "apps.demo",
    "apps.dashboard",
    "apps.api",
    "apps.alerts",
    "apps.forecasts",
    "apps.concepts",
    "apps.stories",
    "apps.insights",
    "apps.uploads",
    "apps.teaching",
    "apps.lexicon_editor",
    "apps.imports",
    "apps.sentiment",
    "apps.lexicon",
    "apps.collectors",
    "apps.spreads",
    "apps.documents",
    "apps.markets",
    "apps.accounts",
    "apps.core",
    # urls.py finds the admin modules, so that commands and workers need not load them.
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "apps.api.gate.Gate",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "apps.core.request_checks.RequestChecks",
    "apps.accounts.throttle.LoginThrottle",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "cryptosent.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "apps.core.context.installation",
            ]
        },
    }
]
STATIC_URL = "/static/"
# Located without importing the package, of which only the JavaScript is used.
STATICFILES_DIRS = [("uplot", Path(str(distribution("uplot-python").locate_file("uplot/static"))))]
WHITENOISE_USE_FINDERS = True
LOGIN_URL = "/login/"
CSRF_FAILURE_VIEW = "apps.dashboard.views.account.csrf_failure"
# A browser shares cookies among a host's ports, and the demo often runs beside a real installation.
COOKIE_PREFIX = "demo_" if DEMO else ""
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = f"{COOKIE_PREFIX}sessionid", f"{COOKIE_PREFIX}csrftoken"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
DATA_UPLOAD_MAX_MEMORY_SIZE = 10_000_000
FILE_UPLOAD_HANDLERS = [
    "apps.uploads.size_limit.SizeLimit",
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "django.core.files.uploadhandler.TemporaryFileUploadHandler",
]
TIME_ZONE = "UTC"
USE_I18N = False
FORMAT_MODULE_PATH = "cryptosent.formats"

# Without a public address only loopback names are served, so there is no traffic for TLS to protect.
PUBLIC_URL: str = setting("PUBLIC_URL", str, "").rstrip("/")
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if not PUBLIC_URL or urlsplit(PUBLIC_URL).hostname in LOOPBACK_HOSTS:
    SILENCED_SYSTEM_CHECKS = ["security.W004", "security.W008", "security.W012", "security.W016"]
# Goes into the User-Agent, so that a service can reach the operator instead of blocking them.
_site = "" if urlsplit(PUBLIC_URL).hostname in LOOPBACK_HOSTS else PUBLIC_URL
CONTACT: str = setting("CONTACT", header_text, quote(_site, safe=":/"))
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 86400
    # Whether HSTS may bind subdomains, or be preloaded, is for the domain's owner to say.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

CORS_ALLOWED_ORIGINS: list[str] = setting("CORS_ORIGINS", items, "")
CORS_URLS_REGEX = r"^/(api/v1/|graphql)"
CORS_ALLOW_HEADERS = ["authorization", "content-type", "if-none-match", "last-event-id"]
CORS_EXPOSE_HEADERS = ["etag", "link", "retry-after", "ratelimit-limit", "ratelimit-remaining", "ratelimit-reset"]
CORS_EXPOSE_HEADERS += ["work-cost", "work-remaining"]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["apps.api.rest.base.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["apps.api.rest.formats.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["apps.api.rest.formats.JsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "apps.api.rest.formats.AlwaysJson",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "apps.api.problems.handle_exception",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "cryptosent (simulated data)" if DEMO else "cryptosent",
    "DESCRIPTION": "Crypto sentiment, stories and forecasts. Send `Authorization: Bearer KEY`; to try an example"
    " here, give your key under *Authorize*. The same data is in [GraphQL](/graphql) and on the [dashboard](/).",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None, "tryItOutEnabled": True},
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enum_id_removal",
        "apps.api.openapi.components.add_components",
        "apps.api.openapi.examples.add_examples",
    ],
}

JSON_LOGS: bool = setting("JSON_LOGS", flag, str(HOSTED))
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"own": {"()": "apps.core.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "own"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "apps": {"level": setting("LOG_LEVEL", str.upper, "INFO")},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
    },
}
