import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection

from classifier.training.extraction import read_samples
from demo.synthesis import RATE, wav
from soundsearch import export, relabel, search
from soundsearch.labelling import memberships
from soundsearch.models import Correction, Membership, Moment, SiteClass
from soundsearch.teaching import publishing
from tests import needs
from tests.app.conftest import API, hidden_fields, soup
from tests.clap.conftest import recording
from tests.library import titles
from tests.sounds import scene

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


def test_a_wrong_member_is_refused_among_the_surest_and_on_its_own_page(
    library, farm, teach, moderator
):
    moderator.post(teach, {"publish": ""})
    moderator.post(
        teach, {"answer": soup(moderator.get(teach)).select_one("[value^='no ']")["value"]}
    )
    left = members()
    assert len(left) == 2
    url = f"/admin/soundsearch/entry/{library.entry(farm[left[0]]).pk}/change/"
    moderator.post(url, {"answer": soup(moderator.get(url)).select_one("[value^='no ']")["value"]})
    assert members() == left[1:]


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


def test_publishing_all_drafts_leaves_a_withdrawn_class_withdrawn(library, teach, moderator):
    for action in ("publish", "withdraw"):
        moderator.post(teach, {action: ""})
    moderator.post(CLASSES, {"publish": ""})
    moderator.post(teach, {"publish": ""})  # From a page that is older than the withdrawal.
    library.work()
    assert not SiteClass.objects.get().published
    assert (
        "withdrawn"
        in soup(moderator.get(CLASSES)).select_one("#content tr:last-child td:last-child").text
    )
    moderator.post(
        teach, {"publish": soup(moderator.get(teach)).select_one("[name=publish]")["value"]}
    )
    assert members() == ["A1", "A2", "A3"]


def form_of(client, url):
    fields = soup(client.get(url)).select("form.ss-fields input")
    return {field["name"]: field.get("value", "") for field in fields}


def test_a_stale_form_changes_only_what_was_edited_in_it(teach, moderator, admin_client):
    stale = form_of(moderator, teach)
    admin_client.post(teach, form_of(admin_client, teach) | {"phrase": "a puppy", "name": "Pup"})
    moderator.post(teach, stale | {"tag": "dog"})
    answer = soup(moderator.post(teach, stale | {"phrase": "a hound"}, follow=True))
    assert "meanwhile set the phrase to “a puppy”" in answer.text
    assert SiteClass.objects.values_list("name", "phrase", "tag").get() == ("Pup", "a puppy", "dog")


def test_an_example_does_not_replace_a_colleagues_no(library, farm, teach, moderator, admin_client):
    answer = {"entry": library.entry(farm["A1"]).pk, "revision": 0, "label": "no"}
    admin_client.post(teach, answer | {"site_class": SiteClass.objects.get().pk})
    form = form_of(moderator, teach) | {"examples": f"{farm['A2'].pk} {farm['A1'].pk}"}
    assert "has a no from admin" in soup(moderator.post(teach, form, follow=True)).text
    assert list(Correction.objects.filter(active=True).values_list("label", flat=True)) == ["no"]


def test_undo_after_a_bulk_relabel_undoes_that(library, farm, moderator):
    queue, entry = "/admin/soundsearch/entry/review/", library.entry(farm["C1"])
    moderator.post(queue, {"entry": entry.pk, "revision": 0, "label": "rolling"})
    others = [library.entry(farm[title]).pk for title in ("C2", "C3")]
    moderator.post(queue, {"bulk": "rolling", "neighbour": others})
    for expected in (["C1"], []):
        moderator.post(
            queue, {"undo": soup(moderator.get(queue)).select_one("[name=undo]")["value"]}
        )
        assert titles(search(event="rolling")) == expected


def test_enter_after_a_click_on_a_tick_box_confirms(library, farm, moderator, live_server, browser):
    queue, entry = "/admin/soundsearch/entry/review/", library.entry(farm["C1"])
    moderator.post(queue, {"entry": entry.pk, "revision": 0, "label": "rolling"})
    context = browser.new_context()
    session = {"name": "sessionid", "value": moderator.cookies["sessionid"].value}
    context.add_cookies([session | {"url": live_server.url}])
    page = context.new_page()
    page.goto(live_server.url + queue)
    page.locator("[name=neighbour]").first.click(click_count=2)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert list(Correction.objects.order_by("pk").values_list("action", flat=True)) == [
        "relabel",
        "confirm",
    ]


@pytest.fixture
def yard(library, upload):
    """A long recording with three barks, and no short sound beside it."""
    samples = scene(60)
    for number, start in enumerate((5, 25, 45)):
        bark = 0.5 * read_samples(recording("dog", number), RATE)
        samples[start * RATE :][: len(bark)] += bark
    sound = library.upload("ZOOM0007", wav(samples))
    library.work()
    return sound


def test_a_classs_page_counts_the_moments_that_visitors_get(yard, moderator):
    url = moderator.post(CLASSES, {"name": "Woof", "phrase": "a dog barking"}).url
    moderator.post(url, {"publish": ""})
    moments = [result for result in search(site_class="woof") if result.start is not None]
    assert moments
    assert f"{len(moments)} moments" in soup(moderator.get(url)).select_one(".ss-tiles").text


def test_a_corrected_moment_keeps_its_classes(library, upload, moderator):
    audio = (needs.recordings("long") / "water-splashes.mp3").read_bytes()
    sound = library.upload("ZOOM0008", audio)
    library.work()
    url = moderator.post(CLASSES, {"name": "Wet", "phrase": "water splashing"}).url
    moderator.post(url, {"publish": ""})
    moment = Moment.objects.filter(within=None, membership__isnull=False).earliest("start")
    for label in (moment.label, "explosion"):
        relabel(sound, label, start=moment.start, end=moment.end)
        assert search(event=label)[0].site_classes == ("Wet",)


def test_publishing_many_classes_scores_few_sounds_in_each_transaction(library, farm, monkeypatch):
    SiteClass.objects.bulk_create(SiteClass(name=f"C{n}", phrase="a dog barking") for n in range(8))
    monkeypatch.setattr(publishing, "ROWS_A_TRANSACTION", 10, raising=False)
    scored, score = [], memberships._members

    def counted(entry_ids, classes):
        scored.append(len(entry_ids) * connection.in_atomic_block)
        return score(entry_ids, classes)

    monkeypatch.setattr(memberships, "_members", counted)
    SiteClass.objects.update(published=True)
    publishing.apply_in_slices()
    library.work()
    assert (max(scored), Membership.objects.count()) == (1, 8 * 3)
