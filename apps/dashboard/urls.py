from django.urls import path

from apps.dashboard.views import account, coins, market, stories, texts

app_name = "dashboard"
urlpatterns = [
    path("", market.overview, name="overview"),
    path("version/", market.version, name="version"),
    path("watch/", market.watch, name="watch"),
    path("coins/<str:symbol>/", coins.coin, name="coin"),
    path("coins/<str:symbol>/drivers/", coins.coin_drivers, name="drivers"),
    path("stories/", stories.stories, name="stories"),
    path("stories/<int:pk>/", stories.story, name="story"),
    path("trending/", market.trends, name="trending"),
    path("trending/brief/", market.trends, {"brief": True}, name="trends"),
    path("search/", texts.search, name="search"),
    path("try/", texts.try_text, name="try"),
    path("sources/", market.sources, name="sources"),
    path("login/", account.login, name="login"),
    path("logout/", account.logout, name="logout"),
    path("password/", account.change_password, name="password"),
    path("password/changed/", account.password_changed, name="password_changed"),
]
