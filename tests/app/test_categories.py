"""Categories that moderators give. `tests/clap` has those that the model gives."""

import csv
import io

import pytest
from django.template import Context, Template

from soundsearch import export, labelling, relabel, search
from soundsearch.indexing.reconciling import reconcile
from soundsearch.labelling import Target, label_files
from soundsearch.labelling.label_export import export as export_csv
from soundsearch.models import Correction, Entry, Moment
from soundsearch.teaching import category_trees
from soundsearch.work import recovery
from tests.app.conftest import API, hidden_fields, link, shown, soup
from tests.library import titles

ENTRIES = "/admin/soundsearch/entry/"


@pytest.fixture
def give(library):
    def correct(sound, name, *times):
        target = Target(library.entry(sound).pk, *times, is_category=True)
        return labelling.correct(target, name, None, None)

    return correct


@pytest.fixture
def yard(library, give):
    given = [("Rex", "other", "dog"), ("Gate", "impact", "Door"), ("Tss", "pour", "Hi-hat")]
    given += [("Beast", "other", "Animals")]
    sounds = {title: library.add(title, label, 0.8) for title, label, _ in given}
    for title, _, name in given:
        give(sounds[title], name)
    return sounds


def categories():
    return {result.title: result.category or result.category_parent for result in search()}


def test_a_category_is_a_field_a_filter_and_a_facet(yard, client):
    answer = client.get(API, {"category": "dog", "facets": "category"}).json()
    [rex] = answer["results"]
    assert (rex["category"], rex["category_parent"], rex["event"]) == ("Dog", "Animals", "other")
    assert answer["facets"]["category"][:2] == [
        {"value": "Animals", "count": 2},
        {"value": "Dog", "count": 1, "parent": "Animals"},
    ]
    assert sorted(titles(search(category=["Animals", "Home > Door"]))) == ["Beast", "Gate", "Rex"]
    assert list(client.get(API, {"category": "Unicorn"}).json()) == ["category"]
    assert (next(export())["category"], next(export())["category_parent"]) == ("Dog", "Animals")


def test_the_front_page_leads_through_the_tree_and_shows_nothing_hidden(library, yard, visit):
    library.hide(yard["Tss"])
    front = visit()
    assert [a.bdi.text for a in front.select(".ss-tree a")] == ["Animals", "Dog", "Home", "Door"]
    animals = visit(link(front, "Animals"))
    assert sorted(shown(animals)) == ["Beast", "Rex"]
    assert shown(visit(animals.select_one(".ss-branches li li a")["href"])) == ["Rex"]


def test_an_event_is_shown_where_it_says_more_and_a_probability_where_it_orders(yard, visit):
    def labels(**parameters):
        return [
            [" ".join(each.text.split()) for each in result.select(".ss-label")]
            for result in visit(**parameters).select(".ss-result")
        ]

    assert [labels(query=title) for title in ("rex", "tss")] == [[["Dog"]], [["Hi-hat"]]]
    assert labels(query="gate") == [["Door", "impact"]]
    assert labels(query="gate + impact") == [["Door", "impact 80%"]]
    assert labels(query="gate + impact", sort="duration") == [["Door", "impact"]]
    tag = Template("{% load soundsearch %}{% soundsearch_labels sound %}")
    html = tag.render(Context({"sound": yard["Rex"]}))
    assert ("?category=Dog" in html, "?category=Animals" in html, "other" in html) == (1, 1, 0)


def test_a_hosts_field_takes_the_name(yard, configure, client, visit):
    configure(FIELDS={"category": {"choice": lambda sound: "mine"}})
    reconcile()
    answer = client.get(API, {"category": "mine", "facets": "category"}).json()
    assert (answer["count"], answer["facets"]["category"]) == (4, [{"value": "mine", "count": 4}])
    assert not visit(query="rex").select(".ss-category[href], .ss-branches")


def test_a_category_and_a_label_are_corrected_and_undone_apart(yard, give):
    relabel(yard["Rex"], "impact")
    labelling.undo(give(yard["Rex"], "Cat"))
    assert (search("rex")[0].category, search("rex")[0].label) == ("Dog", "impact")
    give(yard["Rex"], labelling.REJECTED)
    assert categories()["Rex"] is None
    with pytest.raises(ValueError, match="no category"):
        give(yard["Rex"], "Unicorn")


def test_a_moments_category_outlives_its_relabelling(library, give):
    barn = library.add("Barn", duration=90)
    library.add_moments(barn, (10, 12, "impact", 0.9), (30, 32, "drip", 0.9, "splash"))
    give(barn, "Door", 10, 12)
    assert Moment.objects.filter(revision__gt=0).count() == 0
    relabel(barn, "scraping", start=10, end=12)
    assert [(r.start, r.label) for r in search(category="Door")] == [(10, "scraping")]
    relabel(barn, "drip", start=40, end=42)
    give(barn, "Cow", 40, 42)
    relabel(barn, "pour", start=40, end=42)
    assert [(r.start, r.label) for r in search(category="Cow")] == [(40, "pour")]


def test_the_review_page_sets_refuses_and_undoes_and_keeps_a_colleagues_choice(
    library, yard, moderator, give
):
    url = f"{ENTRIES}{library.entry(yard['Rex']).pk}/change/"

    def form():
        return hidden_fields(soup(moderator.get(url)).select_one("#ss-category-form"))

    moderator.post(url, form() | {"category": "cat"})
    assert categories()["Rex"] == "Cat"
    moderator.post(url, form() | {"refuse": ""})
    assert categories()["Rex"] is None
    moderator.post(url, {"undo": (stale := form())["category_revision"]})
    assert categories()["Rex"] == "Cat"
    give(yard["Rex"], "Cow")
    assert (
        "Nothing was saved"
        in moderator.post(url, stale | {"category": "Pig"}, follow=True).content.decode()
    )
    assert categories()["Rex"] == "Cow"


def test_a_moderator_goes_from_a_result_to_its_correction(yard, moderator, visit):
    assert "Correct" not in visit(query="rex").select_one(".ss-actions").text
    page = soup(
        moderator.get(link(soup(moderator.get("/find/?query=rex")), "Correct"), follow=True)
    )
    assert page.select_one("#ss-category")["placeholder"] == "Animals › Dog"


def test_the_list_filters_by_category_and_sets_it(library, yard, moderator, give):
    page = soup(moderator.get(ENTRIES, {"category": "Animals"}))
    ticked = [box["value"] for box in page.select("input.action-select")]
    give(yard["Beast"], "Wolf")
    action = {"action": "categorise", "category": "Animals › Cat", "_selected_action": ticked}
    moderator.post(ENTRIES, hidden_fields(page) | action)
    assert categories() == {"Rex": "Cat", "Beast": "Wolf", "Gate": "Door", "Tss": "Hi-hat"}


def imported(text):
    found = label_files.preview(text.encode(), Entry.objects.all())
    label_files.apply(found.changes, None)
    return len(found.changes), len(found.conflicts)


def test_a_file_needs_only_ids_and_categories(yard):
    assert imported(f"id,category\n{yard['Rex'].pk},cat\n{yard['Tss'].pk},rejected\n") == (2, 0)
    assert (categories()["Rex"], categories()["Tss"]) == ("Cat", None)
    with pytest.raises(label_files.BadRows, match="Line 2: There is no category"):
        imported(f"id,label,category\n{yard['Rex'].pk},wind,Unicorn\n")


def test_an_export_is_edited_without_undoing_later_work(library, yard, give):
    Entry.objects.filter(sound=library.add("Guess", "wind")).update(category="Weather › Rain")
    text = "".join(export_csv(Entry.objects.all(), with_predictions=True))
    rows = list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
    assert [(r["label"], r["category"]) for r in rows if r["title"] == "Guess"] == [
        ("wind", "Weather > Rain")
    ]
    give(yard["Rex"], "Wolf")
    give(yard["Gate"], "Keys")
    assert imported(text) == (0, 0)
    edited = text.replace("Weather > Rain", "Wind").replace("Home > Door", "Knock")
    assert imported(edited) == (1, 1)
    assert [categories()[title] for title in ("Guess", "Rex", "Gate")] == ["Wind", "Wolf", "Keys"]


def test_an_export_restores_categories_on_a_new_installation(yard):
    text, before = "".join(export_csv(Entry.objects.all())), categories()
    Correction.objects.all().delete()
    Entry.objects.update(category="")
    assert (imported(text), imported(text), categories()) == ((4, 0), (0, 0), before)


def exported_rows(**options):
    text = "".join(export_csv(Entry.objects.all(), **options))
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def as_file(rows):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def test_filling_a_blank_cell_of_an_export_undoes_no_later_work(library, give):
    rex, gate = library.add("Rex"), library.add("Gate")
    give(rex, "Dog")
    relabel(gate, "wind")
    filled = as_file([row | {"label": "wind", "category": "Dog"} for row in exported_rows()])
    assert len(label_files.preview(filled.encode(), Entry.objects.all()).changes) == 2
    relabel(rex, "impact")
    give(gate, "Door")
    assert imported(filled) == (0, 2)


def test_a_category_row_is_copied_or_moved_to_other_times(library, give):
    barn = library.add("Barn", duration=90)
    library.add_moments(barn, (10, 12, "impact", 0.9), (30, 32, "drip", 0.9))
    give(barn, "Door", 10, 12)
    relabel(barn, "pour", start=10, end=12)
    label, category = exported_rows()
    moved = {"start": "11.5", "end": "14"}
    imported(as_file([label | moved, category | moved, category | {"start": "30", "end": "32"}]))
    assert sorted(result.start for result in search(category="Door")) == [11.5, 30]


def test_moving_a_predicted_moment_does_not_confirm_its_category(library):
    library.add_moments(library.add("Barn", duration=90), (10, 12, "impact", 0.9))
    Moment.objects.update(category="Home › Door")
    row = exported_rows(with_predictions=True)[-1]
    assert imported(as_file([row | {"end": "12.5"}])) == (1, 0)
    assert not Correction.objects.filter(is_category=True)
    with pytest.raises(label_files.BadRows, match="damaged"):
        imported(as_file([row | {"category_stamp": "c0"}]))


def test_names_with_signs_pass_through_both_files(library, give, moderator):
    category_trees.replace(b"parent,name\nNotes,C\nNotes,C#\n'80s,-10 dB\n")
    give(rex := library.add("Rex"), "C")
    assert imported(as_file([exported_rows()[0] | {"category": "Notes > C#"}])) == (1, 0)
    assert imported(f"id,category\n{rex.pk},'80s > -10 dB\n") == (1, 0)
    table = moderator.get("/admin/soundsearch/categorytree/categories_csv/").content
    assert list(category_trees.tree_in(table).by_path)[-1] == "'80s › -10 dB"


def test_a_correction_follows_its_category_but_not_a_homonym(library, give, moderator):
    give(library.add("Rex"), "Dog")
    give(library.add("Gale"), "Wind")
    category_trees.replace(b"parent,name,phrase\nPets,Dog,a dog\nBand,Wind,a wind instrument\n")
    assert categories() == {"Rex": "Dog", "Gale": None}
    category_trees.replace(b"parent,name,phrase\nHounds,Dog,a dog\n")
    assert search("rex")[0].category_parent == "Hounds"
    assert exported_rows()[0]["category"] == "Hounds > Dog"
    assert imported(as_file(exported_rows())) == (0, 0)
    page = "/admin/soundsearch/categorytree/"
    plan = soup(moderator.post(page, {"shipped": ""})).select_one("[name=plan]")["value"]
    moderator.post(page, {"plan": plan})
    assert categories() == {"Rex": "Dog", "Gale": "Wind"}


def test_a_refusal_is_of_the_category_that_the_page_showed(library, moderator):
    pk = library.entry(library.add("Rex")).pk
    for url, form, asked in (
        (f"{ENTRIES}{pk}/change/", "#ss-category-form", {"refuse": ""}),
        (ENTRIES, "#changelist-form", {"action": "refuse_category", "_selected_action": pk}),
    ):
        Correction.objects.all().delete()
        Entry.objects.update(category="Animals › Dog")
        fields = hidden_fields(soup(moderator.get(url)).select_one(form))
        Entry.objects.update(category="Animals › Cat")
        moderator.post(url, fields | asked)
        assert Correction.objects.get().previous == "Animals › Dog"


def test_a_moderator_goes_from_an_excerpt_to_its_own_page(library, moderator):
    barn = library.add("Barn", duration=90)
    library.add_moments(barn, (10, 12, "impact", 0.9), (10, 14.25, "drip", 0.9))
    Moment.objects.filter(label="drip").update(within=40)
    found = soup(moderator.get("/find/?query=drip&max_duration=5"))
    page = soup(moderator.get(link(found, "Correct"), follow=True))
    assert hidden_fields(page.select_one("#ss-category-form"))["end"] == "14.25"


def test_a_pass_whose_message_was_lost_is_asked_for_again(library, give):
    give(library.add("Rex"), "Dog")
    library.messages()
    for backlog in recovery._backlogs():
        backlog.publish_if_stalled()
        backlog._patience = 0
        backlog.publish_if_stalled()
    assert "soundsearch.apply_categories" in [message[0] for message in library.messages()]


def test_a_ucs_id_is_searched_as_its_words(library):
    library.add("WATRSplsh_Bucket Throw.wav")
    assert [search(query, literal=True).count for query in ("water splash", "WATRSplsh")] == [1, 1]


def test_what_the_model_hears_is_in_order_and_adds_up(library, moderator):
    library.upload("Door")
    library.work()
    heard = soup(moderator.get(ENTRIES)).select(".ss-guesses span")
    shares = [int(each.text.split()[-1].rstrip("%")) for each in heard]
    named = shares[: len(shares) - ("rest" in heard[-1].text)]
    assert (sum(shares), named) == (100, sorted(named, reverse=True))
