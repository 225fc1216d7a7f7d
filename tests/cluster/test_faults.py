import base64
import signal
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.views.debug import ExceptionReporter

from soundsearch import conf, relabel, search
from soundsearch.engines import follower, open_index
from soundsearch.engines.conditions import EVERYTHING
from soundsearch.engines.opensearch import following, mapping
from soundsearch.engines.opensearch.client import cluster
from soundsearch.indexing import cluster_updates
from soundsearch.indexing.status import status
from soundsearch.retrieval import SearchError, SearchUnavailable
from tests.app.conftest import API
from tests.library import titles
from tests.servers import OpenSearch, wait_for


def count(client, query):
    return client.get(API, {"query": query}).json().get("count")


def test_a_rebuild_leaves_no_gap_no_old_index_and_no_file(library, client):
    library.add("Door")
    assert search("door").count == 1

    def rebuild():
        call_command("soundsearch_vectors", verbosity=0)
        connection.close()

    with ThreadPoolExecutor() as pool:
        work, counts = pool.submit(rebuild), set()
        while not work.done():
            counts.add(count(client, "door"))
        work.result()
    assert (counts, len(indexes())) == ({1}, 1)
    assert not list(Path(settings.SOUNDSEARCH["VECTOR_CACHE"]).glob("*"))


def test_while_the_cluster_is_silent_writes_succeed_and_it_catches_up(library, client, node):
    door = library.add("Door", "wind")
    assert search("door").count == 1
    node.signal(signal.SIGSTOP)
    try:
        library.add("Gate", "impact")
        relabel(door, "impact")
        assert client.get(API, {"query": "door"}).status_code == 503
        assert "not answering" in client.get("/find/?query=door").content.decode()
    finally:
        node.signal(signal.SIGCONT)
    wait_for(lambda: count(client, "impact") == 2)


def test_a_refused_document_is_reported_and_sent_again(library, client, monkeypatch):
    library.add("Gate")
    assert search("door").count == 0
    library.add("Door")
    documents = mapping.documents_of
    with monkeypatch.context() as patch:
        patch.setattr(
            mapping, "documents_of", lambda b: (d | {"duration": "x"} for d in documents(b))
        )
        with pytest.raises(SearchUnavailable, match="cannot be written"):
            search("door")
        assert (count(client, "gate"), "refuses changes" in status().warnings[-1]) == (1, True)
    assert (titles(search("door")), status().engine_note) == (["Door"], "")


def indexes():
    with cluster().client() as admin:
        return set(admin.indices.get_alias(index="soundsearch-*"))


def test_failed_builds_do_not_pile_up(library, monkeypatch):
    library.add("Door")
    follower().rebuild()
    before = indexes()
    with monkeypatch.context() as patch:
        patch.setattr(mapping, "documents_of", lambda _: [{"id": 1, "entry": 1, "duration": "x"}])
        for _ in range(2):
            with pytest.raises(CommandError, match="refused"):
                call_command("soundsearch_vectors")
    assert (len(indexes() - before), search("door").count) == (1, 1)


def test_an_index_that_is_deleted_during_a_write_is_built_again(library, monkeypatch):
    library.add("Gate")
    assert search("gate").count == 1
    library.add("Door")
    documents = mapping.documents_of

    def deleting(batch):
        monkeypatch.setattr(mapping, "documents_of", documents)
        with cluster().client() as admin:
            admin.indices.delete(index=f"{follower().alias}-*")
        return documents(batch)

    monkeypatch.setattr(mapping, "documents_of", deleting)
    with pytest.raises(SearchUnavailable):
        search("door")
    assert sorted(titles(search())) == ["Door", "Gate"]


def test_the_former_settings_index_serves_until_the_second_build(library, configure):
    library.add("Door")
    assert search("door").count == 1
    former = {name for name in indexes() if name.startswith(follower().alias)}
    configure(MOMENT_THRESHOLD=0.77)
    follower().rebuild()
    assert former
    assert former < indexes()
    follower().rebuild()
    assert len(indexes()) == 1


def test_what_is_rolled_back_never_reaches_the_cluster(library):
    library.add("Gate")
    with transaction.atomic():
        library.upload("Door")
        assert titles(search()) == ["Gate"]
        transaction.set_rollback(True)
    assert follower()._changes() == []


def test_a_list_longer_than_the_window_is_fetched_in_parts(library, monkeypatch):
    monkeypatch.setattr(mapping, "WINDOW", 2)
    ids = [library.entry(library.add("Door")).pk for _ in range(5)]
    assert (
        open_index(patient=True).items.top(EVERYTHING, (), 9).result().entries.tolist() == ids[::-1]
    )


def test_a_query_of_as_many_words_as_fit_is_answered(library):
    library.add("Door")
    words = [a + b for a in "bcdfghjklm" for b in "aeiouwxyzq"]
    assert search(" OR ".join([*words[:48], "door"])).count == 1
    assert search(" ".join(words)).count == 0
    assert search("".join(chr(0x4E00 + n) for n in range(300)), literal=True).count == 0


def test_a_cluster_with_a_low_limit_on_clauses_asks_for_fewer_words(library):
    library.add("Door")

    def allow(clauses):
        with cluster().client() as admin:
            limit = {"indices.query.bool.max_clause_count": clauses}
            admin.cluster.put_settings(body={"transient": limit})

    allow(40)
    try:
        with pytest.raises(SearchError, match="fewer words"):
            search(" ".join(f"word{number}" for number in range(40)))
    finally:
        allow(None)


def test_two_nodes_lose_one(library, client, configure, node):
    with OpenSearch(leader=node) as second:
        configure(SEARCH_ENGINE=[second.url, node.url])
        library.add("Door")
        assert search("door").count == 1
        node.wait_for_health("green", nodes=2)
        second.kill()
        library.add("Another door")
        wait_for(lambda: count(client, "door") == 2)
        assert {count(client, "door") for _ in range(10)} == {2}


def test_a_login_is_sent_and_stays_out_of_error_reports(library, configure, rf):
    seen = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            self.send_error(401)

    with HTTPServer(("127.0.0.1", 0), Refusing) as server, ThreadPoolExecutor() as pool:
        pool.submit(server.handle_request)
        url, password = f"http://127.0.0.1:{server.server_port}", "a/b#" + "c@d"
        configure(SEARCH_ENGINE=url, SEARCH_ENGINE_USER="ann", SEARCH_ENGINE_PASSWORD=password)
        with pytest.raises(SearchUnavailable) as raised:
            search("door")
    assert seen == [f"Basic {base64.b64encode(b'ann:a/b#c@d').decode()}"]
    report = ExceptionReporter(rf.get("/"), raised.type, raised.value, raised.tb)
    assert password not in report.get_traceback_text()
    configure(SEARCH_ENGINE="https://ann:secret@node:9200")
    [(problem, hint)] = conf.problems()
    assert ("secret" in problem, "SEARCH_ENGINE_PASSWORD" in hint) == (False, True)
    configure(SEARCH_ENGINE=url)


def test_a_worker_writes_and_a_search_takes_three_requests(library, client, monkeypatch):
    library.add("Gate")
    assert search("gate").count == 1
    monkeypatch.setattr(following, "LAG_SECONDS", 600)
    monkeypatch.setattr(cluster_updates, "DELAY_SECONDS", 0)
    monkeypatch.setattr(cluster_updates, "_covered_until", 0)
    library.messages()
    library.add("Oak door", tags=["oak"])
    assert count(client, "oak door") == 0
    library.work()
    assert count(client, "oak door") == 1
    with cluster().client() as own:
        sent, send = [], own.transport.perform_request
        monkeypatch.setattr(
            own.transport, "perform_request", lambda *a, **k: sent.append(a) or send(*a, **k)
        )
    answer = client.get(API, {"query": "oak door", "facets": "tag,licence,author"}).json()
    assert (answer["count"], len(sent)) == (1, 3)


def test_a_web_process_writes_what_no_worker_has(library, client, monkeypatch):
    library.add("Gate")
    assert search("gate").count == 1
    monkeypatch.setattr(following, "LAG_SECONDS", 1)
    library.add("Door")
    wait_for(lambda: count(client, "door") == 1)
