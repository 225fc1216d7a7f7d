import hypothesis
import pytest
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext

from classifier.encoder.fetching import fetch
from classifier.encoder.folders import DEFAULT_ENCODER
from classifier.errors import DownloadError
from tests import needs
from tests.encoders import write_checkpoint
from tests.hosts import app
from tests.servers import Redis
from tests.sounds import clip

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def library(transactional_db, settings, tmp_path, monkeypatch):
    from soundsearch.query_files import storage
    from soundsearch.retrieval import visibility
    from soundsearch.work import publishing
    from tests.library import Library

    settings.MEDIA_ROOT = tmp_path / "media"
    settings.MEDIA_ROOT.mkdir()
    settings.SOUNDSEARCH = {**settings.SOUNDSEARCH, "VECTOR_CACHE": str(tmp_path / "vectors")}
    monkeypatch.setattr(storage, "PURGE_EVERY_SECONDS", 0)
    monkeypatch.setattr(publishing, "_resting_until", 0.0)
    visibility._snapshots.clear()
    if "freesound" in settings.SOUNDSEARCH_SOUND_MODEL:  # This host stands in for a large library.
        monkeypatch.setattr(visibility, "FEW", 0)
    cache.clear()
    library = Library()
    library.messages()
    return library


@pytest.fixture
def configure(settings):
    def change(**options):
        settings.SOUNDSEARCH = {**settings.SOUNDSEARCH, **options}

    return change


@pytest.fixture
def use_broker(library):
    yield lambda url: app.conf.update(broker_write_url=url)
    app.conf.update(broker_write_url=None)


@pytest.fixture
def redis(use_broker):
    with Redis() as server:
        use_broker(server.url)
        yield server


@pytest.fixture
def browser(monkeypatch):
    from playwright.sync_api import sync_playwright

    path = needs.program("chromium", "chromium-browser", "google-chrome")
    # Playwright runs an event loop, which Django would take for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield chromium
        chromium.close()


@pytest.fixture
def count_queries():
    def count(action):
        with CaptureQueriesContext(connection) as queries:
            action()
        return sum(not query["sql"].startswith(("BEGIN", "COMMIT")) for query in queries)

    return count


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    for label, name in {
        "impact": "door",
        "wind": "gusts",
        "splash": "splash",
        "music": "tune",
    }.items():
        (folder / label).mkdir()
        for seed in range(1, 7):
            (folder / label / f"{seed}.wav").write_bytes(clip(name, seed))
    return folder


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    return write_checkpoint(tmp_path_factory.mktemp("tiny") / "checkpoint")


@pytest.fixture(scope="session")
def tiny_encoder(checkpoint):
    return fetch(checkpoint, checkpoint.with_name("converted"))


@pytest.fixture(scope="session")
def clap():
    """The real encoder, in the user's cache. CI goes on without it only if the hub refuses it."""
    try:
        return fetch(DEFAULT_ENCODER)
    except DownloadError as error:
        reason = f"THE REAL ENCODER WAS NOT TESTED. {error}"
        return pytest.skip(reason) if error.status in (401, 403, 404) else needs.missing(reason)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """A machine that has fetched nothing, and whose new processes cannot reach the hub."""
    monkeypatch.setenv("SOUNDSEARCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return tmp_path / "cache"
