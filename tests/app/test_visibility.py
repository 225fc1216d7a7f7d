"""Hidden sounds change nothing, whether the host is asked for all or only confirms a snapshot."""

import random
import time

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.db.models import Q

from classifier.taxonomy import LABELS
from soundsearch import search, similar, suggest
from soundsearch.engines import index
from soundsearch.engines.index import Count
from soundsearch.models import Entry
from soundsearch.retrieval import visibility
from tests.app.conftest import API
from tests.library import titles
from tests.servers import wait_for

WORDS = ["door", "doorbell", "dog", "oak", "old", "rain", "rainfall"]
QUERIES = [*WORDS, "old oak door", "door -oak", "dog OR rain", "door + impact", "door slam", ""]
QUERIES += ["doo", "rai", "rainfal", "odor", "dormouse", "oak dor", "tag:secret", "thunder"]


@pytest.fixture(params=["asking for all", "confirming a snapshot", "estimating"])
def either_way(request, library, monkeypatch):
    monkeypatch.setattr(visibility, "FEW", 10**6 if request.param == "asking for all" else 0)
    monkeypatch.setattr(visibility, "LEAST_SHARE", 0)
    if request.param == "estimating":
        monkeypatch.setattr(index, "EXACT", 1)


@pytest.fixture
def snapshots(library, monkeypatch):
    """The library counts as large, and this lists each time that all visible sounds are read."""
    monkeypatch.setattr(visibility, "FEW", 0)
    monkeypatch.setattr(index, "EXACT", 2)
    monkeypatch.setattr(index, "_SPOT_CHECKS", 1)
    taken, take = [], visibility._take_snapshot
    monkeypatch.setattr(visibility, "_take_snapshot", lambda *a: taken.append(1) or take(*a))
    return taken


@pytest.mark.parametrize(("seed", "shown", "hidden"), [(1, 12, 12), (2, 6, 54), (3, 2, 198)])
def test_hidden_sounds_change_no_answer(library, client, either_way, seed, shown, hidden):
    draw = random.Random(seed)

    def add(words, description=""):
        title, tags = " ".join(draw.choices(words, k=2)), draw.sample(words, 2)
        vector = [draw.gauss(0, 1) for _ in range(3)]
        label, probability = draw.choice(LABELS[:5]), draw.random()
        return library.add(
            title, label, probability, tags=tags, description=description, vector=vector
        )

    sounds = [add(WORDS, "thunderstorm") for _ in range(shown)]
    requests = [{"query": query} for query in QUERIES]
    requests += [{"query": "door", "sort": "duration"}, {"similar_to": sounds[0].pk}]

    def answers():
        found = [client.get(API, {**each, "facets": "tag", "explain": 1}) for each in requests]
        return [*(each.json() for each in found), *map(suggest, QUERIES)]

    before = answers()
    others = [
        add([*WORDS[:4], "dormouse", "doom", "secret", "thunderstorm"]) for _ in range(hidden)
    ]
    for sound in others[3:]:
        library.hide(sound)
    assert answers() != before
    for sound in others[:3]:  # The snapshot still has these.
        library.hide(sound)
    if index.EXACT == 1:  # An estimate may go on counting them until the next snapshot.
        visibility._snapshots.clear()
    assert answers() == before


def test_an_update_shows_at_once_in_a_long_list(library, snapshots):
    doors = [library.add(f"Door {n}", "impact", 0.9 - n / 100) for n in range(40)]
    library.hide(doors[1])
    assert titles(search("door + impact", page_size=2)) == ["Door 0", "Door 2"]
    library.hide(doors[0])
    assert titles(search("door + impact", page_size=2)) == ["Door 2", "Door 3"]
    library.publish(doors[1])
    assert titles(search("door + impact", page_size=2)) == ["Door 1", "Door 2"]
    assert (search("door + impact").total, len(snapshots)) == (Count(39, approximate=True), 1)


def test_what_only_a_sound_that_was_just_hidden_has_is_not_shown(library, snapshots):
    for _ in range(30):
        library.add("Door", "impact", tags=["oak"], downloads=1)
    secrets = [library.add("Door", "wind", tags=[tag]) for tag in ("secret", "doomed")]
    for _ in range(30):
        library.add("Door", "impact", tags=["oak"], downloads=1)
    assert "secret" in search(facets=["tag"], page_size=1).facets["tag"]
    library.hide(secrets[0])
    assert list(search(facets=["tag"], page_size=1).facets["tag"]) == ["oak", "doomed"]
    library.hide(secrets[1])
    assert suggest("doo") == ["door"]
    assert not search(page_size=1).classes["wind"]


def test_a_small_count_is_exact_although_the_change_is_on_no_page(library, snapshots, monkeypatch):
    monkeypatch.setattr(index, "EXACT", 50)
    doors = [library.add("Door", "impact", 0.9 - n / 100) for n in range(45)]
    library.hide(doors[-1])
    assert search("door + impact", page_size=1).total == Count(44)
    library.publish(doors[-1])
    assert search("door + impact", page_size=1).total == Count(45)
    library.hide(doors[-2])
    assert (search("door + impact", page_size=1).total, len(snapshots)) == (Count(44), 1)


def test_when_half_are_hidden_at_once_every_class_is_counted_anew(library, snapshots):
    sounds = [library.add("Door", label) for label in LABELS[:4] for _ in range(8)]
    assert search("door").count == 32
    for sound in sounds[::2]:
        library.hide(sound)
    assert [search("door").classes[label].value for label in LABELS[:4]] == [4] * 4
    assert len(snapshots) == 2


def test_a_long_run_of_hidden_matches_is_not_walked(library, snapshots, monkeypatch):
    monkeypatch.setattr(index, "MOST_CHECKED", 5)
    library.add("Door", "impact", 0.1, vector=[0, 1])
    for _ in range(20):
        example = library.add("Gate", "wind", vector=[1, 0])
    for _ in range(60):
        library.hide(library.add("Door", "impact", 0.9, vector=[1, 0]))
    assert search("gate").count == 20
    assert search("door + impact").total == Count(1)
    assert titles(similar(example, event="impact")) == ["Door"]
    assert len(snapshots) > 1


def test_an_old_snapshot_is_renewed_beside_the_search(library, snapshots, monkeypatch):
    for _ in range(3):
        library.add("Door")
    search("gate")
    unseen = library.entry(library.add("Door")).pk
    monkeypatch.setattr(visibility, "STALE_SECONDS", 0)
    monkeypatch.setattr(visibility, "_READ_IN_A_REQUEST", 0)
    search("gate")
    wait_for(lambda: visibility._snapshots["public"].visible.has(np.array(unseen)))
    assert len(snapshots) == 2


@pytest.fixture
def members(library, snapshots, monkeypatch, rf):
    """Ann has two private sounds. The rule has the time in it, so its SQL never recurs."""
    own = [library.add("Door", tags=["oak"]) for _ in range(3)][1:]
    for _ in range(30):
        library.add("Gate", downloads=1)
    usual = type(visibility.get_source()).visible
    users = {name: User.objects.create(username=name) for name in ("ann", "bob", "cy", "")}

    def visible(source, request):
        others = [] if request.user.username == "ann" else [sound.pk for sound in own]
        now = Q(pk__in=Entry.objects.filter(downloads__lt=time.time_ns()).values("sound"))
        return usual(source, request).filter(now).exclude(pk__in=others)

    def search_as(name, *query, **filters):
        request = rf.get("/")
        request.user = users[name]
        return search(*query, request=request, **filters)

    monkeypatch.setattr(type(visibility.get_source()), "visible", visible)
    return search_as


def test_one_members_own_sounds_are_in_no_other_viewers_estimate(members, snapshots):
    assert members("ann", "door").count == 3
    for name in ("bob", "", "cy"):
        assert members(name, facets=["tag"], page_size=1).facets["tag"]["oak"].value == 1
        assert members(name, "door").count == 1
    assert len(snapshots) == 1


def test_a_change_that_one_viewer_meets_is_mended_for_all(library, members, count_queries):
    first = members("bob", "gate")[0]
    usual = count_queries(lambda: members("bob", "gate"))
    library.hide(first.sound)
    assert first.id not in members("bob", "gate").ids
    assert count_queries(lambda: members("cy", "gate")) <= usual


def test_a_class_whose_first_sound_was_just_published_can_be_chosen(library, snapshots):
    drips = [library.add("Tap", "drip") for _ in range(9)]
    for _ in range(30):
        library.add("Gate", "impact", downloads=1)
    for sound in drips:
        library.hide(sound)
    assert not search(page_size=1).classes["drip"]
    library.publish(drips[4])
    assert search(page_size=1).classes["drip"].value == 1


def test_a_rule_that_needs_a_session_is_served(library, snapshots, monkeypatch, rf):
    door = library.add("Door")
    library.add("Other door")
    monkeypatch.setattr(
        type(visibility.get_source()),
        "visible",
        lambda source, request: source.model.objects.filter(pk__in=request.session["own"]),
    )
    request = rf.get("/")
    request.session = {"own": [door.pk]}
    assert [titles(search("door", request=request)) for _ in range(2)] == [["Door"]] * 2
