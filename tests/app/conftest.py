import pytest
from bs4 import BeautifulSoup
from django.contrib.auth.models import Permission, User
from django.test import Client

PAGE, API = "/find/", "/find/api/search/"


@pytest.fixture
def visit(client):
    def get(url=PAGE, **parameters):
        return soup(client.get(url, parameters) if parameters else client.get(url))

    return get


def shown(page):
    return [heading.get_text(strip=True) for heading in page.select(".ss-result h3")]


def link(page, text):
    return next(a["href"] for a in page.select("a[href]") if text in a.get_text())


@pytest.fixture
def moderator(library):
    """A logged-in client whose user has the app's permission and no other."""
    user = User.objects.create_user("mod", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="relabel"))
    client = Client()
    client.force_login(user)
    client.user = user
    return client


def soup(response):
    assert response.status_code == 200
    return BeautifulSoup(response.content, "html.parser")


def hidden_fields(page):
    return {field["name"]: field.get("value", "") for field in page.select("input[type=hidden]")}
