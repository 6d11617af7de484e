from django.urls import path

from apps.operations.health import healthz
from apps.operations.views import metrics

urlpatterns = [path("healthz", healthz), path("metrics", metrics)]
