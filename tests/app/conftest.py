import pytest
from bs4 import BeautifulSoup

PAGE, API = "/find/", "/find/api/search/"


@pytest.fixture
def visit(client):
    def get(url=PAGE, **parameters):
        response = client.get(url, parameters) if parameters else client.get(url)
        assert response.status_code == 200
        return BeautifulSoup(response.content, "html.parser")

    return get


def shown(page):
    return [heading.get_text(strip=True) for heading in page.select(".ss-result h3")]


def link(page, text):
    return next(a["href"] for a in page.select("a[href]") if text in a.get_text())
