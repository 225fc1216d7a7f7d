"""The host's own saves, transactions and rules are not harmed."""

import errno
import io
from contextlib import contextmanager, suppress

import pytest
from django.core.management import call_command
from django.db import connection, connections, transaction
from django.db.models.signals import post_save
from django.test import Client

from demo.synthesis import wav
from soundsearch import search
from soundsearch.indexing.reconciling import reconcile
from soundsearch.models import Entry
from soundsearch.sources import SoundSource
from tests.app.conftest import API, PAGE
from tests.app.test_examples import send
from tests.app.test_indexing import run_retries
from tests.library import titles
from tests.sounds import clip, scene


def test_a_save_asks_the_storage_nothing_and_adds_a_query_or_two(
    library, monkeypatch, count_queries
):
    asked = []
    for method in ("audio_version", "open_audio"):
        monkeypatch.setattr(SoundSource, method, lambda self, sound: asked.append(sound))
    monkeypatch.setattr("soundsearch.enqueue", lambda sound: None)
    sound, counter = library.upload("Door", tags=["wood"]), library.host.DOWNLOADS
    library.retitle(sound, "Gate")
    setattr(sound, counter, 7)
    assert count_queries(lambda: sound.save(update_fields=[counter])) == 3
    assert count_queries(sound.save) == 2
    assert asked == []
    library.add("Gate too", downloads=5, duration=None)
    assert titles(search("gate", ranking="text")) == ["Gate", "Gate too"]


def test_a_file_saved_over_under_its_old_name_is_noticed(library):
    sound = library.upload(audio="door")
    library.work()
    library.overwrite(sound, clip("gusts"))
    sound.save()
    library.work()
    assert search()[0].label == "wind"


def test_a_host_without_autocommit_saves_deletes_and_rolls_back(library):
    doomed = library.upload("Doomed")
    transaction.set_autocommit(False)
    try:
        library.upload("Undone")
        transaction.rollback()
        library.upload("Door", "door", tags=["wood"])
        doomed.delete()
        transaction.commit()
    finally:
        transaction.set_autocommit(True)
    assert (titles(search("wood")), Entry.objects.count()) == (["Door"], 1)
    assert "soundsearch.analyse" in {name for name, *_ in library.messages()}


class ReplicaRouter:
    def db_for_read(self, model, **hints):
        return "replica"

    def db_for_write(self, model, **hints):
        return "default"

    def allow_relation(self, *objects, **hints):
        return True


@contextmanager
def lagging_replica(settings):
    """A second connection, held at the state that the database had before."""
    replica = connections["replica"] = connection.copy("replica")
    if connection.vendor == "sqlite":
        replica.settings_dict["NAME"] = str(settings.MEDIA_ROOT / "replica.sqlite3")
    replica.connection = replica.get_new_connection(replica.get_connection_params())
    if connection.vendor == "sqlite":
        connection.connection.backup(replica.connection)
    else:
        replica.connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        replica.connection.execute("SELECT 1")
    settings.DATABASE_ROUTERS = [ReplicaRouter()]
    try:
        yield
    finally:
        settings.DATABASE_ROUTERS = []
        replica.connection.close()
        del connections["replica"]


def test_nothing_is_indexed_from_a_replica(library, settings):
    sound = library.upload("Door", "door", tags=["old"])
    with lagging_replica(settings):
        with transaction.atomic():
            settings.DATABASE_ROUTERS = []
            library.upload("Gate", "door", tags=["iron"])
            library.set_tags(sound, ["oak"])
            settings.DATABASE_ROUTERS = [ReplicaRouter()]
        library.work()
        reconcile()
    assert [titles(search(f"{tag} + impact")) for tag in ("iron", "oak")] == [["Gate"], ["Door"]]


@pytest.mark.parametrize(
    ("default", "status"),
    [("IsAuthenticated", 403), ("DjangoModelPermissions", 403), ("AllowAny", 200)],
)
def test_the_api_follows_the_hosts_default_permission_and_the_page_does_not(
    library, client, admin_client, settings, configure, default, status
):
    settings.REST_FRAMEWORK = {
        "DEFAULT_PERMISSION_CLASSES": [f"rest_framework.permissions.{default}"]
    }
    configure(API_PERMISSIONS=None)
    answers = (client.get(API), admin_client.get(API), client.get(PAGE))
    assert [answer.status_code for answer in answers] == [status, 200, 200]
    configure(API_PERMISSIONS=[])
    assert client.get(API).status_code == 200


def test_a_host_whose_api_has_no_anonymous_user(library, client, settings, configure):
    settings.REST_FRAMEWORK = {"UNAUTHENTICATED_USER": None}
    url = f"/find/api/sounds/{library.add('Door').pk}/label/"
    assert (client.get(url).status_code, client.get(API).json()["count"]) == (403, 1)


@pytest.mark.parametrize(("proxies", "accepted"), [(None, 2), (1, 3)])
def test_a_forwarded_address_counts_only_behind_a_declared_proxy(
    library, settings, configure, proxies, accepted
):
    settings.REST_FRAMEWORK = {"NUM_PROXIES": proxies}
    configure(EXAMPLES_PER_MINUTE=2)
    clients = (Client(HTTP_X_FORWARDED_FOR=f"203.0.113.{n}") for n in range(3))
    assert [send(client).status_code for client in clients].count(202) == accepted


def test_one_subscribers_ipv6_addresses_share_a_limit(library, configure):
    configure(EXAMPLES_PER_MINUTE=1)
    addresses = ("2001:db8::1", "2001:db8::2", "2001:db8:1::1")
    assert [send(Client(REMOTE_ADDR=a)).status_code for a in addresses] == [202, 429, 202]


@pytest.mark.parametrize("good_reads", [0, 2, 4])
def test_a_disk_error_at_any_read_is_retried_by_the_reconcile(library, monkeypatch, good_reads):
    class Failing(io.BytesIO):
        reads = 0

        def read(self, size=-1):
            self.reads += 1
            if self.reads > good_reads:
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    sound = library.upload(audio="gusts")
    with monkeypatch.context() as patch:
        patch.setattr(SoundSource, "open_audio", lambda self, sound: Failing(clip("gusts")))
        run_retries(library)
    assert library.entry(sound).reason == "The audio file could not be read (Input/output error)."
    reconcile()
    library.work()
    assert search()[0].label == "wind"


def test_a_site_loaded_from_a_dump_is_searchable_at_once(library, tmp_path):
    library.upload("Door", "door")
    library.work()
    app, dump = library.model._meta.app_label, tmp_path / "dump.json"
    call_command("dumpdata", app, "soundsearch", output=dump, verbosity=0)
    library.model.objects.all().delete()
    call_command("loaddata", dump, verbosity=0)
    assert titles(search("door + impact")) == ["Door"]


@pytest.mark.parametrize(
    ("export", "accept"),
    [("csv", "text/csv"), ("svl", "application/xml"), ("audacity", "text/plain")],
)
def test_an_export_is_given_to_a_client_that_accepts_only_its_type(library, client, export, accept):
    sound = library.upload(audio=wav(scene(21, (3, "door"))))
    library.work()
    url = f"/find/api/sounds/{sound.pk}/moments/"
    response = client.get(url, {"export": export}, HTTP_ACCEPT=accept)
    assert (response["Content-Type"].split(";")[0], b"impact" in response.content) == (accept, True)


def test_a_receiver_of_every_save_may_open_a_transaction(library, client):
    audited = []

    def audit(sender, **kwargs):
        with transaction.atomic():
            audited.append(sender.__name__)

    post_save.connect(audit)
    try:
        library.upload("Door", "door")
        library.work()
        assert send(client).status_code == 202
    finally:
        post_save.disconnect(audit)
    assert {"Change", "QueryFile", "Analysis"} <= set(audited)
    assert titles(search("door + impact")) == ["Door"]


def test_a_search_inside_a_transaction_forgets_what_a_savepoint_has_undone(library):
    kept = library.add("Kept door", "impact")
    with transaction.atomic():
        library.upload("New door")
        with suppress(ZeroDivisionError), transaction.atomic():
            library.model.objects.get(pk=kept.pk).delete()
            raise ZeroDivisionError
        assert search("door").count == 2
    assert titles(search("door + impact")) == ["Kept door"]
