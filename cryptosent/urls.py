from django.contrib import admin
from django.urls import include, path

admin.autodiscover()
admin.site.site_header = admin.site.site_title = "cryptosent"
admin.site.index_title = "Administration"

urlpatterns = [
    path("", include("apps.api.urls")),
    path("", include("apps.dashboard.urls")),
    path("", include("apps.operations.urls")),
    path("admin/", admin.site.urls),
]
