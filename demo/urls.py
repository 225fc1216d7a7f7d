from django.contrib import admin
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from demo.sounds import views

urlpatterns = [
    path("", views.home, name="home"),
    path("upload/", views.upload, name="upload"),
    path("sounds/<int:pk>/", views.sound_page, name="sound"),
    path("sounds/<int:pk>/download/", views.download, name="download"),
    path("sounds/<int:pk>/tag/", views.add_tag, name="add-tag"),
    path("sounds/<int:pk>/delete/", views.delete, name="delete"),
    path("tags/<path:tag>/", views.home, name="tag"),
    path("media/<path:name>", views.media),
    path("accounts/login/", LoginView.as_view(), name="login"),
    path("accounts/logout/", LogoutView.as_view(), name="logout"),
    path("admin/", admin.site.urls),
    path("soundsearch/", include("soundsearch.urls")),
]
