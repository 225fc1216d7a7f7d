"""A SQLite site serves its own requests beside two workers, with nothing set."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import django
import pytest
from django.db import OperationalError, connection, connections, transaction
from django.test import Client

from soundsearch.indexing.reconciling import reconcile
from soundsearch.models import Job
from tests.hosts.plain.models import Sound
from tests.servers import Worker, wait_for
from tests.sounds import clip


def test_the_hosts_edits_and_uploads_never_meet_a_locked_database(
    library, redis, settings, admin_client
):
    (settings.MEDIA_ROOT / "old.wav").write_bytes(clip("block"))
    old = Sound.objects.bulk_create(Sound(title="old", file="old.wav") for _ in range(1500))
    reconcile()
    failures = Counter()
    with Worker():
        wait_for(lambda: Job.objects.count() < 1490)
        for number, sound in enumerate(old[:40]):
            form = {"title": f"edit {number}", "seconds": 0, "downloads": 0}
            try:
                admin_client.post(f"/admin/plain/sound/{sound.pk}/change/", form)
                with transaction.atomic():  # As an upload does under ATOMIC_REQUESTS.
                    Sound.objects.count()
                    library.upload()
            except OperationalError as error:
                failures[str(error)] += 1
        is_still_backfilling = Job.objects.count() > 100
    assert (failures, is_still_backfilling) == ({}, True)
    assert Sound.objects.filter(title__startswith="edit").count() == 40


@pytest.mark.skipif(django.VERSION < (5, 1), reason="the option came with Django 5.1")
def test_a_search_takes_no_write_lock_under_atomic_requests(library, monkeypatch, admin_client):
    library.add("Door")
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
    monkeypatch.setitem(connection.settings_dict, "OPTIONS", {"transaction_mode": "IMMEDIATE"})

    def visit(url):
        client = Client(raise_request_exception=False)
        client.cookies = admin_client.cookies
        try:
            return client.get(url).status_code
        finally:
            connections.close_all()

    urls = ["/find/?query=door", "/find/api/search/?query=door", "/admin/soundsearch/entry/"]
    with transaction.atomic(), ThreadPoolExecutor(3) as visitors:
        Sound.objects.update(notes="The host is writing.")
        assert list(visitors.map(visit, urls)) == [200] * 3
