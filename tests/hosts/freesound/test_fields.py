"""The host's own fields, declared once."""

from datetime import datetime, timezone

import pytest

from soundsearch import enqueue, search
from soundsearch.engines import open_index
from soundsearch.indexing.reconciling import reconcile
from tests.app.conftest import API, PAGE, link, shown, soup
from tests.hosts.freesound.models import Pack
from tests.library import titles


@pytest.fixture
def last_door(library):
    pack = Pack.objects.create(name="Old house")
    for number, (author, licence) in enumerate([("ann", "by"), ("ann", "cc0"), ("bo b", "by")]):
        sound = library.add(f"Door {number}", "impact", 0.9 - number / 10, vector=[1, number])
        library.update(
            sound,
            username=author,
            license=licence,
            pack=pack if author == "ann" else None,
            samplerate=[44100, 48000, None][number],
            created=datetime(2020 + number, 6, 1, tzinfo=timezone.utc),
        )
        sound.refresh_from_db()
        enqueue(sound)
    return sound


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"licence": "by"}, "02"),
        ({"licence": ["by", "cc0"], "author": "ann"}, "01"),
        ({"min_samplerate": 48000}, "1"),
        ({"min_created": "2021", "max_created": "2021-06-01"}, "1"),
        ({"sort": "-created"}, "210"),
        ({"sort": "-samplerate"}, "102"),
        ({"sort": "samplerate"}, "012"),
        ({"group": "pack"}, "02"),
        ({"query": "author:ann + impact"}, "01"),
        ({"query": "house + impact"}, "01"),
    ],
)
def test_filters_orders_and_groups_follow_from_the_fields(last_door, client, parameters, expected):
    answer = client.get(API, {"query": "door + impact", **parameters}).json()
    assert "".join(result["title"][-1] for result in answer["results"]) == expected
    assert answer["count"] == len(expected)


def test_a_facet_is_counted_without_its_own_filter(last_door, client):
    answer = client.get(API, {"q": "door", "licence": "cc0", "facets": "licence,author"}).json()
    counts = {n: {v["value"]: v["count"] for v in vs} for n, vs in answer["facets"].items()}
    assert counts == {"licence": {"by": 2, "cc0": 1}, "author": {"ann": 1}}
    assert answer["results"][0]["fields"]["pack"] == "Old house"


def test_filters_apply_to_a_search_by_example(last_door):
    assert titles(search(similar_to=last_door, licence="by")) == ["Door 0"]


def test_a_group_leads_to_its_other_sounds(last_door, client):
    page = soup(client.get(PAGE, {"query": "door + impact", "group": "pack"}))
    assert shown(soup(client.get(link(page, "1 more from")))) == ["Door 0", "Door 1"]


def test_a_sound_with_several_values_is_in_the_group_of_the_first(library, configure):
    configure(FIELDS={"kit": {"group": "tags__name"}})
    for number, tags in enumerate([["a", "b", "c"], ["a", "d"], ["b"]]):
        library.add(f"Door {number}", "impact", 0.9 - number / 10, tags=tags)
    page = search("impact", group="kit")
    assert (titles(page), page.count) == (["Door 0", "Door 2"], 2)


def test_a_few_large_groups_are_not_read_to_their_ends(library, configure, monkeypatch):
    configure(FIELDS={"kit": {"group": "tags__name"}})
    hidden = library.add("Hidden", "impact", 0.99, tags=["c"])
    library.update(hidden, moderation_state="PE")
    for number, tags in enumerate([["a", "c"], ["b"]] * 60 + [["c"], [], []]):
        library.add(f"Door {number}", "impact", 0.9 - number / 200, tags=tags)
    engine, read = type(open_index(patient=True).items), []
    top = engine.top

    def recorded(*arguments):
        read.append(len((pending := top(*arguments)).result()))
        return pending

    monkeypatch.setattr(engine, "top", recorded)
    monkeypatch.setattr("soundsearch.engines.index.LONG_WALK", 10)
    page = search("impact", group="kit", page_size=6)
    assert titles(page) == ["Door 0", "Door 1", "Door 120", "Door 121", "Door 122"]
    assert max(read) < 100


@pytest.mark.parametrize("bad", [{"sort": "x"}, {"min_created": "May"}, {"samplerate": "nan"}])
def test_a_bad_value_is_named(last_door, client, bad):
    response = client.get(API, bad)
    assert (response.status_code, list(response.json())) == (400, list(bad))


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("license", "licence"),
        ("Licence", "licence"),
        ("licence[]", "licence"),
        ("tags", "tag"),
        ("maxDuration", "max_duration"),
        ("samplerate_min", "min_samplerate"),
        *((name, "licence") for name in ("licence__in", "license_name", "licenses")),
        *((name, "a parameter of its own") for name in ("filter", "filters", "filter[licence]")),
    ],
)
def test_a_parameter_that_was_meant_as_a_filter_is_refused(library, client, name, meant):
    response = client.get(API, {name: "1"})
    assert (response.status_code, meant in response.json()[name][0]) == (400, True)


def test_other_unknown_parameters_are_listed(last_door, client):
    extra = {"token": "x", "_": "1", "fields": "id", "mode": "x", "port": "1", "format": "json"}
    answer = client.get(API, {"q": "door", "licence": "by", **extra}).json()
    assert (answer["count"], answer["ignored"]) == (2, ["token", "_", "fields", "mode", "port"])


@pytest.mark.parametrize("no", ["false", "False", "FALSE", "0", "no"])
def test_every_spelling_of_false_filters_alike(last_door, configure, client, no):
    configure(FIELDS={"explicit": {"choice": lambda sound: sound.license == "by"}})
    reconcile()
    for parameters in ({"explicit": no}, {"query": f"explicit:{no}"}):
        assert [r["title"] for r in client.get(API, parameters).json()["results"]] == ["Door 1"]
    assert (search(explicit=0).count, search(explicit="True").count) == (1, 2)


@pytest.fixture
def two_packs_called_drums(library):
    packs = [Pack.objects.create(name="Drums") for _ in range(2)]
    for number, pack in enumerate([packs[0], packs[0], packs[1]]):
        library.update(library.add(f"Kick {number}", "impact", 0.9 - number / 10), pack=pack)
    reconcile()
    return packs


def test_packs_of_one_name_are_apart_in_groups_facets_and_links(two_packs_called_drums, client):
    answer = client.get(API, {"event": "impact", "group": "pack", "facets": "pack"}).json()
    groups = [(r["title"], r["others_in_group"], r["fields"]["pack"]) for r in answer["results"]]
    assert groups == [("Kick 0", 1, "Drums"), ("Kick 2", 0, "Drums")]
    values = answer["facets"]["pack"]
    assert [(each["label"], each["count"]) for each in values] == [("Drums", 2), ("Drums", 1)]
    assert [each["value"] for each in values] == [r["group"] for r in answer["results"]]
    assert titles(search(pack=values[1]["value"])) == ["Kick 2"]
    assert search(pack="Drums").count == search("pack:drums").count == 3

    page = soup(client.get(PAGE, {"event": "impact", "group": "pack"}))
    more = soup(client.get(link(page, "1 more from")))
    assert shown(more) == ["Kick 0", "Kick 1"]
    assert "Pack: Drums" in more.select_one(".ss-active").text


def test_a_choice_may_name_its_key(two_packs_called_drums, configure):
    configure(FIELDS={"kit": {"choice": "pack__name", "key": "pack_id"}})
    reconcile()
    first, second = (str(pack.pk) for pack in two_packs_called_drums)
    page = search(kit=second, facets=["kit"])
    assert (titles(page), page.labels["kit"]) == (["Kick 2"], {first: "Drums", second: "Drums"})


@pytest.mark.parametrize("sample", [4000, 20])
def test_with_grouping_each_count_is_what_choosing_it_gives(library, monkeypatch, sample):
    monkeypatch.setattr("soundsearch.engines.embedded.counting.SAMPLE", sample)
    monkeypatch.setattr("soundsearch.engines.embedded.counting.RARE_CLASS", 2)
    monkeypatch.setattr("soundsearch.engines.index.EXACT", sample // 4)
    packs = [Pack.objects.create(name=str(number)) for number in range(20)]
    for number in range(70):
        sound = library.add("Door", ["impact", "wind"][number % 5 == 0], tags=[f"t{number % 2}"])
        library.update(sound, pack=packs[number // 3] if number < 60 else None)
    reconcile()
    page = search("door", group="pack", facets=["tag"])
    counted = [page.total, page.classes["impact"], page.classes["wind"], page.facets["tag"]["t0"]]
    chosen = [{}, {"event": "impact"}, {"event": "wind"}, {"tag": "t0"}]
    listed = [len(search("door", group="pack", page_size=99, **each)) for each in chosen]
    assert listed == [30, 28, 14, 25]
    margin = 6 if page.total.approximate else 0
    assert [count.value for count in counted] == pytest.approx(listed, abs=margin)


def test_a_small_groups_size_is_exact_on_a_page_of_many(library, monkeypatch):
    monkeypatch.setattr("soundsearch.engines.index.EXACT", 6)
    monkeypatch.setattr("soundsearch.engines.index._SPOT_CHECKS", 1)
    monkeypatch.setattr("soundsearch.engines.execution.EXACT", 6)
    packs = [Pack.objects.create(name=str(number)) for number in range(8)]
    sounds = [library.add("Door", "impact", 0.9 - n / 100) for n in range(40)]
    for number, sound in enumerate(sounds):
        library.update(sound, pack=packs[number // 5])
    reconcile()
    assert {result.others_in_group for result in search("impact", group="pack")} == {4}
    library.hide(sounds[13])
    assert [result.others_in_group for result in search("impact", group="pack")][1:4] == [4, 3, 4]
