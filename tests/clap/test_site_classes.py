import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from soundsearch import export, search
from soundsearch.models import Correction, SiteClass
from tests.app.conftest import API, hidden_fields, soup
from tests.library import titles

CLASSES = "/admin/soundsearch/siteclass/"


@pytest.fixture
def teach(farm, moderator):
    form = {"name": "Woof", "phrase": "a dog barking"}
    [url] = {moderator.post(CLASSES, form).url for _ in range(2)}  # A double click adds one.
    return url


def members():
    return sorted(titles(search(site_class="woof")))


def test_a_phrase_makes_a_class_that_visitors_get_once_it_is_published(
    library, teach, moderator, client, upload
):
    assert client.get(API, {"site_class": "Woof"}).status_code == 400
    moderator.post(teach, {"publish": ""})
    assert members() == ["A1", "A2", "A3"]
    upload("Farm", "dog", 4)
    upload("Farm", "rooster", 4)
    answer = client.get(API, {"query": "farm + woof", "facets": "site_class"}).json()
    assert [result["site_classes"] for result in answer["results"]] == [["Woof"]]
    assert answer["facets"] == {"site_class": [{"value": "Woof", "count": 1}]}
    moderator.post(teach, {"withdraw": ""})
    assert not any(result.site_classes for result in search())


def test_a_new_name_reaches_the_next_export(teach, moderator):
    moderator.post(teach, {"publish": ""})
    *_, last = export()
    moderator.post(teach, {"name": "Bark", "phrase": "a dog barking"})
    *records, _ = export(last["cursor"])
    assert [record["site_classes"] for record in records] == [["Bark"]] * 3


def test_an_answer_is_a_correction_that_wins_is_exported_and_can_be_undone(
    teach, moderator, tmp_path
):
    moderator.post(teach, {"publish": ""})
    page = soup(moderator.get(teach))
    asked, label = page.select_one(".ss-review h3").text.strip(), search("A1")[0].label
    for _ in range(2):
        moderator.post(teach, hidden_fields(page) | {"label": "no"})
    assert (asked in members(), len(members()), Correction.objects.count()) == (False, 2, 1)
    assert search("A1")[0].label == label
    call_command("soundsearch_labels", "export", tmp_path / "x.csv", stdout=io.StringIO())
    assert "Woof" in (tmp_path / "x.csv").read_text(encoding="utf-8")
    moderator.post(teach, {"undo": Correction.objects.get().pk})
    assert len(members()) == 3


def test_a_taxonomy_is_imported_whole_or_not_at_all(library, farm, moderator):
    def send(text):
        file = SimpleUploadedFile("classes.csv", text.encode("utf-16"))
        return soup(moderator.post(CLASSES, {"file": file}, follow=True)).text

    assert "“impact” already" in send("Name;Phrase\nWoof;a dog barking\nImpacts;a hit\n")
    assert not SiteClass.objects.exists()
    assert "Added 2" in send("Name;Phrase\nWoof;a dog barking\nRooster;\n")
    moderator.post(CLASSES, {"publish": ""})
    library.work()
    assert members() == ["A1", "A2", "A3"]


def test_after_a_correction_its_like_are_offered_for_one_decision(library, farm, moderator):
    queue, entry = "/admin/soundsearch/entry/review/", library.entry(farm["C1"])
    moderator.post(queue, {"entry": entry.pk, "revision": 0, "label": "rolling"})
    offered = [box["value"] for box in soup(moderator.get(queue)).select("[name=neighbour]")]
    assert offered
    moderator.post(queue, {"bulk": "rolling", "neighbour": offered})
    assert [title[0] for title in titles(search(event="rolling"))] == ["C"] * (1 + len(offered))
