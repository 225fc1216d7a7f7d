"""Search by a visitor's own file."""

import io
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from demo.synthesis import wav
from soundsearch import similar
from soundsearch.models import QueryFile
from soundsearch.query_files import storage
from soundsearch.retrieval import SearchError
from tests.app.conftest import PAGE, shown
from tests.hosts import app
from tests.sounds import clip, silence

SEND_API, SEND_PAGE = "/find/api/examples/", "/find/example/"


def send(client, url=SEND_API, audio=None):
    return client.post(url, {"file": SimpleUploadedFile("mine.wav", audio or clip("gusts", 9))})


def age(**time):
    QueryFile.objects.update(sent_at=timezone.now() - timedelta(**time))


def test_a_file_finds_its_like_for_its_sender_alone(library, client, admin_client, settings):
    library.upload("Door", "door")
    library.upload("Moor", "gusts")
    library.work()
    stored = set(settings.MEDIA_ROOT.iterdir())
    url = send(client).json()["results"]
    assert (client.get(url).status_code, client.get(url).json()["pending"]) == (409, True)
    library.work()
    assert [result["title"] for result in client.get(url).json()["results"]] == ["Moor", "Door"]
    assert Client().get(url).status_code == admin_client.get(url).status_code == 404
    assert (set(settings.MEDIA_ROOT.iterdir()), library.model.objects.count()) == (stored, 2)
    assert bytes(QueryFile.objects.get().audio) == b""


def test_the_page_keeps_the_words_waits_and_says_when_no_worker_answers(library, client, visit):
    library.upload("Moor", "gusts")
    library.upload("Heath", "gusts")
    library.work()
    url = send(client, f"{SEND_PAGE}?query=moor").url
    waiting = client.get(url)
    assert (b"Listening to your file" in waiting.content, waiting.status_code) == (True, 202)
    age(seconds=20)
    assert b"No worker is answering" in client.get(url).content
    library.work()
    assert shown(visit(url)) == ["mine.wav", "Moor"]


def test_an_example_does_not_wait_behind_other_work(library, client):
    library.upload()
    (task, arguments, _), *_ = library.messages()
    url = send(client).json()["results"]
    app.tasks[task].apply(arguments, throw=True)
    assert client.get(url).status_code == 200


def test_a_file_expires_although_no_worker_runs(library, client):
    url = send(client).json()["results"]
    age(minutes=31)
    Client().get(PAGE)
    assert (QueryFile.objects.count(), client.get(url).status_code) == (0, 404)


@pytest.mark.parametrize(
    ("audio", "reason"),
    [(b"text" * 99, "not audio"), (wav(silence(1)), "only silence"), (None, "limit of 5 seconds")],
    ids=["text", "silence", "too long"],
)
def test_a_file_that_cannot_be_used_says_why(library, client, configure, audio, reason):
    configure(EXAMPLE_MAX_SECONDS=5)
    url = send(client, audio=audio).json()["results"]
    library.work()
    assert reason in client.get(url).json()["detail"]
    assert client.get(url).json()["pending"] is False


def test_the_function_raises_a_search_error_for_a_file_past_the_limit(library, configure):
    configure(EXAMPLE_MAX_MEGABYTES=0.1)
    with pytest.raises(SearchError, match=r"larger than 0\.1 MB"):
        similar(io.BytesIO(bytes(200_000)))


@pytest.mark.parametrize("url", [SEND_API, SEND_PAGE])
def test_limits_on_size_and_rate_refuse_clearly(library, configure, monkeypatch, url):
    configure(EXAMPLE_MAX_MEGABYTES=0.1, EXAMPLES_PER_MINUTE=2)
    refused = send(Client(), url)
    assert (refused.status_code, b"larger than 0.1 MB" in refused.content) == (413, True)
    statuses = [send(Client(), url, clip("block")).status_code for _ in range(3)]
    assert (statuses[2], QueryFile.objects.count()) == (429, 2)
    monkeypatch.setattr(storage, "MAX_WAITING", 2)
    assert send(Client(REMOTE_ADDR="127.0.0.2"), url, clip("block")).status_code == 503
    assert Client().post(url, {"other": "x"}).status_code == 400
