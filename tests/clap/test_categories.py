import json

from django.core.files.uploadedfile import SimpleUploadedFile

from classifier.cli import main
from classifier.training.extraction import read_samples
from demo.synthesis import RATE, wav
from soundsearch import export, labelling, search
from soundsearch.indexing.reconciling import reconcile
from soundsearch.labelling import categories
from soundsearch.models import CategoryTree, Entry
from soundsearch.teaching import category_trees
from tests.app.conftest import hidden_fields, soup
from tests.clap.conftest import recording
from tests.library import titles
from tests.sounds import scene

PAGE = "/admin/soundsearch/categorytree/"
OWN = "parent,name,phrase\nLife,Pets,a dog; a cat\nLife,Poultry,a rooster; hens\nSky,Wind,rain\n"


def given():
    return {result.title: result.category for result in search(page_size=50)}


def correct(library, sound, name):
    target = labelling.Target(library.entry(sound).pk, is_category=True)
    return labelling.correct(target, name, None, None)


def previewed(moderator, table):
    return soup(moderator.post(PAGE, {"file": SimpleUploadedFile("tree.csv", table.encode())}))


def test_each_sound_gets_a_category_with_nothing_set_up(farm):
    assert given() == {t: {"A": "Dog", "B": "Rooster", "C": "Rain"}[t[0]] for t in farm}


def test_a_title_decides_between_like_categories_and_does_not_outweigh_the_sound(library, farm):
    library.retitle(farm["B1"], "Hen")
    library.retitle(farm["A1"], "Piano")
    assert (given()["Hen"], given()["Piano"]) == ("Hen", "Dog")


def test_a_moment_goes_by_its_sound(library, upload):
    samples, clip = scene(40, (35, "door")), 0.5 * read_samples(recording("chainsaw", 1), RATE)
    samples[10 * RATE :][: len(clip)] += clip
    library.upload("Helicopter", wav(samples))
    library.work()
    assert [9 < result.start < 15 for result in search(category="Chainsaw")][:1] == [True]
    assert not search(category="Helicopter")


def test_an_existing_site_gets_categories_from_the_reconcile(library, farm, monkeypatch):
    before, *_, last = given(), *export()
    Entry.objects.update(category=None)
    CategoryTree.objects.all().delete()
    monkeypatch.setattr(category_trees, "BATCH", 4)
    reconcile()
    library.work()
    assert (given(), categories.is_due()) == (before, False)
    assert len(list(export(last["cursor"]))) == len(farm) + 1


def test_like_sounds_follow_a_correction_and_its_undoing(library, farm, upload):
    upload("Twin", "rooster", 1)
    correction = correct(library, farm["B1"], "Hen")
    library.work()
    assert (given()["Twin"], given()["A1"]) == ("Hen", "Dog")
    labelling.undo(correction)
    library.work()
    assert given()["Twin"] == given()["B1"] == "Rooster"


def test_a_correction_is_suspended_while_the_audio_is_another(library, farm):
    correct(library, farm["A1"], "Wolf")
    for label, expected in (("rain", "Rain"), ("dog", "Wolf")):
        library.replace_audio(farm["A1"], recording(label, 1).read_bytes())
        library.work()
        assert given()["A1"] == expected


def test_a_sites_own_tree_is_previewed_applied_mended_and_given_up(
    library, farm, moderator, upload
):
    correct(library, farm["C3"], "Thunder")
    page = previewed(moderator, OWN)
    rows = [
        [cell.text.split() for cell in row.select("td")]
        for row in page.select(".ss-tree-table tr")[1:]
    ]
    assert [(row[0][0], row[1][0]) for row in rows[:3]] == [
        ("Life", "6"),
        ("Pets", "3"),
        ("Poultry", "3"),
    ]
    assert ("1 correction names" in page.text, given()["A1"]) == (True, "Dog")
    moderator.post(PAGE, hidden_fields(page))
    upload("New", "dog", 4)
    upload("Saw", "chainsaw", 1)
    assert sorted(titles(search(category="pets"))) == ["A1", "A2", "A3", "New"]
    assert (given()["C3"], given()["Saw"]) == ("Wind", None)

    moderator.post(
        PAGE, hidden_fields(previewed(moderator, OWN.replace("Wind,rain", "Wind,a chainsaw")))
    )
    assert given()["Saw"] == "Wind"
    assert "since your preview" in moderator.post(PAGE, hidden_fields(page)).content.decode()
    moderator.post(PAGE, hidden_fields(soup(moderator.post(PAGE, {"shipped": ""}))))
    assert (given()["A1"], given()["C3"]) == ("Dog", "Thunder")


def test_the_downloaded_tree_can_be_edited(farm, moderator):
    table = moderator.get(f"{PAGE}categories_csv/").content.decode()
    moderator.post(PAGE, hidden_fields(previewed(moderator, table.replace(",Dog,", ",Hound,"))))
    assert set(given().values()) == {"Hound", "Rooster", "Rain"}


def test_a_bad_file_is_refused_at_the_top_of_the_page(farm, moderator):
    first = previewed(moderator, "parent,name\nA,\n").select_one(".ss-admin > *")
    assert (first["role"], "Line 2" in first.text) == ("alert", True)


def test_a_pass_keeps_a_correction_that_comes_while_it_scores(library, farm, monkeypatch):
    Entry.objects.update(category="")
    categories.ask_for_pass()
    differences = categories.differences

    def interrupted(entry_ids):
        monkeypatch.setattr(categories, "differences", differences)
        found = differences(entry_ids)
        correct(library, farm["A1"], labelling.REJECTED)
        return found

    monkeypatch.setattr(categories, "differences", interrupted)
    next(category_trees.batches(), None)
    assert (given()["A1"], given()["B1"]) == (None, "Rooster")


def test_the_command_line_gives_the_category(clap, capsys):
    assert main(["classify", "--json", str(recording("dog", 1))]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["category_parent"], answer["category"]) == ("Animals", "Dog")


def test_a_name_that_its_phrase_gives_another_meaning_draws_no_title(library, farm):
    library.retitle(farm["C1"], "Rain")
    table = "parent,name,phrase\nBand,Rain,one flute note\nOutdoors,Nature,a storm; water\n"
    category_trees.replace(table.encode())
    assert given()["Rain"] == "Nature"


def test_a_second_correction_remembers_the_models_mistake(library, farm):
    correct(library, farm["B1"], "Hen")
    correct(library, farm["B1"], "Crow")
    examples = categories._examples(categories._in_use()[0])
    assert [path.split()[-1] for path in (*examples.right, *examples.wrong)] == ["Crow", "Rooster"]
