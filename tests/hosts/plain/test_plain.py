import pytest
from django.core.checks import run_checks
from django.db import connection

from soundsearch.sources import SoundSource


class PathSource(SoundSource):
    def audio_path(self, sound):
        return "/nowhere"


@pytest.mark.parametrize(
    ("options", "code", "advice"),
    [
        ({"VISIBLE": None}, "E006", '"all" if every sound is public'),
        ({"VISIBLE": {"published": True}}, "E006", "published"),
        ({"VISIBLE": {}}, "E001", "a filter such as"),
        ({"TAG_FIELD": "keywords"}, "E001", "Did you mean 'TAGS_FIELD'?"),
        ({"PAGE_SIZE": "15"}, "E001", "a whole number"),
        ({"SYNONYMS": {"impact": "wallop"}}, "E001", "lists of words"),
        ({"FIELDS": {"author": "notes"}}, "E001", "one of the keys choice"),
        ({"FIELDS": {"author": {"choice": "user__name"}}}, "E010", "names 'user'"),
        ({"FIELDS": {"made": {"date": "title"}}}, "E010", "is a date"),
        ({"FIELDS": {"rating": {"number": "title"}}}, "E010", "is a number"),
        ({"FIELDS": {"page": {"choice": "title"}}}, "E010", "own parameters"),
        ({"SOURCE": "nowhere.Source"}, "E003", "No module named"),
        ({"SOURCE": "pathlib.Path"}, "E003", "Subclass"),
        ({"API_PERMISSIONS": ["pathlib.Path"]}, "E003", "BasePermission"),
        ({"VECTOR_CACHE": __file__}, "E001", "Name a folder"),
        ({"DURATION_FIELD": "title"}, "E004", "holds a number"),
        ({"TITLE_FIELD": "name"}, "E004", "one of id, title"),
        ({"AUDIO_FIELD": "audio"}, "E005", "to 'file'"),
        ({"AUDIO_FIELD": "audio", "SOURCE": f"{__name__}.PathSource"}, "W001", "audio_url"),
        ({"MODEL": "nowhere"}, "E008", "python -m classifier train"),
        ({"BASE_TEMPLATE": "nowhere.html"}, "E009", "BASE_TEMPLATE"),
        ({"BASE_TEMPLATE": "soundsearch/tags/box.html"}, "W002", "{% block soundsearch %}"),
    ],
)
def test_a_wrong_setup_is_told_how_to_mend_it(configure, options, code, advice):
    configure(**options)
    [problem] = run_checks(tags=["soundsearch"])
    assert problem.id == f"soundsearch.{code}"
    assert advice in f"{problem.msg} {problem.hint}"


def test_a_site_without_the_urls_is_told_to_include_them(settings):
    settings.ROOT_URLCONF = "django.conf.urls.i18n"
    assert [problem.id for problem in run_checks(tags=["soundsearch"])] == ["soundsearch.W004"]


def test_the_api_works_with_drfs_model_permissions(library, client, configure):
    configure(API_PERMISSIONS=["rest_framework.permissions.DjangoModelPermissionsOrAnonReadOnly"])
    assert run_checks(tags=["soundsearch"]) == []
    assert client.get("/find/api/search/").status_code == 200
    assert client.post("/find/api/examples/").status_code == 403


def test_the_page_extends_the_hosts_base_template(library, client):
    assert b"<header>The plain site</header>" in client.get("/find/").content


def test_the_deployment_check_warns_of_wal_mode_without_immediate_transactions(monkeypatch):
    def found():
        return [m.id for m in run_checks(tags=["soundsearch"], include_deployment_checks=True)]

    given = connection.settings_dict["OPTIONS"]
    assert found() == []
    monkeypatch.setitem(given, "init_command", "PRAGMA journal_mode=WAL")
    assert found() == ["soundsearch.W003"]
    monkeypatch.setitem(given, "transaction_mode", "IMMEDIATE")
    assert found() == []
