from django.urls import include, path
from drf_spectacular.views import SpectacularSwaggerView
from rest_framework.negotiation import DefaultContentNegotiation

from apps.api.areas import modules
from apps.api.graphql.view import graphql
from apps.api.mcp.view import mcp
from apps.api.openapi.view import schema

_docs = SpectacularSwaggerView.as_view(url_name="schema", content_negotiation_class=DefaultContentNegotiation)

urlpatterns = [
    *(path("api/v1/", include(module)) for module in modules("rest")),
    path("api/schema", schema, name="schema"),
    path("api/docs", _docs, name="api-docs"),
    path("mcp", mcp),
    path("graphql", graphql, name="graphql"),
]
