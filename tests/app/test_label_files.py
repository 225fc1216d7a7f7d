import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from soundsearch import labelling, relabel, timeline
from soundsearch.labelling import label_files
from soundsearch.models import Correction, Entry, SiteClass
from soundsearch.teaching.class_files import import_classes
from tests.app.conftest import hidden_fields, soup

IMPORT = "/admin/soundsearch/entry/import/"


@pytest.fixture
def sounds(library):
    door, yard = library.add("=cmd|'/c calc'!A1", "wind"), library.add("Café; yard", duration=2000)
    library.add_moments(yard, (192.25, 194, "impact", 0.9))
    return door, yard


def in_force():
    rows = Correction.objects.filter(active=True).order_by("entry", "start")
    return list(rows.values_list("label", "start", "end"))


def run(*arguments):
    output = io.StringIO()
    call_command("soundsearch_labels", *arguments, stdout=output)
    return output.getvalue()


@pytest.mark.parametrize(
    ("edits", "labels"),
    [
        ({}, ["drip", "wind"]),
        ({"wind": "pour"}, ["drip", "pour"]),
        ({"wind": "pour", "drip": "splash"}, ["splash", "pour"]),
    ],
)
def test_a_moment_inside_another_survives_an_import(sounds, tmp_path, edits, labels):
    relabel(sounds[1], "wind", start=20.7921234, end=26.296)
    relabel(sounds[1], "drip", start=20.5, end=22)
    text = run("export")
    for old, new in edits.items():
        text = text.replace(old, new)
    (file := tmp_path / "labels.csv").write_text(text, encoding="utf-8")
    run("import", file, "--apply")
    assert [label for label, *_ in in_force()] == labels
    assert Correction.objects.count() == 2 + len(edits)


def test_no_moment_can_be_made_past_the_end_that_an_import_would_refuse(sounds):
    with pytest.raises(ValueError, match="not known to last 2002 seconds"):
        relabel(sounds[1], "wind", start=1999, end=2002)


def test_an_export_holds_no_formula_and_restores_a_site_that_never_had_it(sounds, tmp_path):
    door, yard = sounds
    relabel(door, "impact")
    relabel(yard, "rejected", start=192.25, end=194)
    expected, file = in_force(), tmp_path / "labels.csv"
    run("export", file)
    assert next(csv.DictReader(io.StringIO(run("export"))))["title"] == "'=cmd|'/c calc'!A1"
    assert "would change 0 labels. 2 were in force" in run("import", file)
    undo_all()
    Correction.objects.all().delete()
    assert ("wind -> impact" in run("import", file), in_force()) == (True, [])
    run("import", file, "--apply")
    assert (in_force(), timeline(yard).moments) == (expected, [])
    undo_all()
    assert ("has undone it" in run("import", file, "--apply"), in_force()) == (True, [])


def undo_all():
    for correction in Correction.objects.filter(active=True):
        labelling.undo(correction)


def edited(file, change, columns=None):
    """Rewrite an export, with `change` applied to its list of rows."""
    rows = list(csv.DictReader(io.StringIO(run("export"))))
    change(rows)
    with file.open("w", newline="", encoding="utf-8") as opened:
        writer = csv.DictWriter(opened, columns or list(rows[0]), extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return file


@pytest.mark.parametrize("columns", [None, ["id", "start", "end", "label", "time"]])
def test_unedited_rows_do_not_bring_back_what_a_colleague_has_undone(sounds, tmp_path, columns):
    door, yard = sounds
    relabel(door, "drip")
    others = [relabel(yard, "music"), relabel(yard, "pour", start=10.125, end=12)]
    file = edited(tmp_path / "x.csv", lambda rows: rows[0].update(label="splash"), columns)
    for correction in others:
        labelling.undo(correction)
    assert "Changed 1 labels. 2 were" in run("import", file, "--apply")
    assert in_force() == [("splash", None, None)]


def test_an_edited_row_whose_correction_was_undone_is_a_conflict(sounds, tmp_path):
    relabel(sounds[0], "drip")
    file = edited(tmp_path / "x.csv", lambda rows: rows[0].update(label="splash"))
    undo_all()
    assert ("has undone it since" in run("import", file, "--apply"), in_force()) == (True, [])


def test_a_deleted_sound_and_a_renamed_class_block_nothing(library, sounds, tmp_path):
    creak = SiteClass.objects.create(name="Creak")
    for sound in sounds:
        target = labelling.Target(library.entry(sound).pk, site_class_id=creak.pk)
        labelling.correct(target, "yes", None, None)
    gone = [library.add("Gone") for _ in range(2)]
    for sound in gone:
        relabel(sound, "drip")

    def change(rows):
        rows[1]["label"], rows[3]["label"] = "no", "pour"

    file = edited(tmp_path / "x.csv", change)
    SiteClass.objects.update(name="Squeak")
    for sound in gone:
        sound.delete()
    output = run("import", file, "--apply")
    assert ("Changed 1 labels. 2 were" in output, output.count("deleted or hidden")) == (True, 1)
    answers = Correction.objects.filter(site_class=creak, active=True).order_by("entry")
    assert [answer.label for answer in answers] == ["yes", "no"]


def test_a_row_that_was_copied_for_another_sound_is_a_new_row(sounds, tmp_path):
    relabel(sounds[0], "drip")
    file = edited(tmp_path / "x.csv", lambda rows: rows.append(rows[0] | {"id": sounds[1].pk}))
    run("import", file, "--apply")
    assert in_force() == [("drip", None, None)] * 2


def test_an_edited_moment_spares_a_newer_correction_inside_it(sounds, tmp_path):
    relabel(sounds[1], "wind", start=20, end=30)
    file = edited(tmp_path / "x.csv", lambda rows: rows[0].update(label="pour"))
    relabel(sounds[1], "drip", start=21, end=22)
    run("import", file, "--apply")
    assert in_force() == [("pour", 20, 30), ("drip", 21, 22)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,label,start,end\n{0},impact,,\n{1},drip,192.25,194", "utf-8"),
        (
            "Labels für Mai;;\r\n\r\nID;Label;Start;End\r\n"
            "{0};IMPACT\r\n;;;\r\n{1}; Drip ;192,25;194,00\r\n",
            "cp1252",
        ),
        ("End\tStart\tLABEL\tId\n\t\tImpact\t{0}\n1.94E+02\t192.2500\tdrip\t{1}\n", "utf-16"),
        ('id;label;start;end\n"{0}";impact;;\n{0};impact;;\n{1};drip;192,25;194', "utf-8-sig"),
    ],
)
def test_a_file_as_a_spreadsheet_saves_it_imports_like_a_clean_one(sounds, text, encoding):
    data = text.format(*(sound.pk for sound in sounds)).encode(encoding)
    label_files.apply(label_files.preview(data, Entry.objects.all())[0], None)
    assert in_force() == [("impact", None, None), ("drip", 192.25, 194)]


def test_each_bad_row_is_named_and_nothing_is_imported(sounds, tmp_path):
    door, yard = (sound.pk for sound in sounds)
    rows = {
        f"{door};impact": None,
        f"{door};drip": "Line 2 gives it another label",
        "1.2E+06;impact": "No sound has the id",
        f"{yard};bang": "“bang” is not a label",
        f"{yard};speech;1;2": "“speech” is not a label",
        f"{yard};drip;5;4": "an end after it",
        f"{yard};drip;3:12;3:14": "not a time in seconds",
        f"{yard};drip;1,250;1300": "thousands or a fraction",
        f"{yard};drip;10;9999": "not known to last",
    }
    (tmp_path / "bad.csv").write_text("\n".join(["id;label;start;end", *rows]))
    with pytest.raises(CommandError) as raised:
        run("import", tmp_path / "bad.csv", "--apply")
    lines = str(raised.value).splitlines()
    for number, (line, cause) in enumerate(zip(lines, rows.values(), strict=True), 2):
        assert cause is None or (line.startswith(f"Line {number}: ") and cause in line)
    assert in_force() == []


def test_the_admin_applies_a_preview_whole_or_not_at_all(sounds, moderator):
    door, yard = sounds

    def preview():
        file = SimpleUploadedFile("a.csv", f"id,label\n{door.pk},impact\n{yard.pk},wind".encode())
        return soup(moderator.post(IMPORT, {"file": file}))

    stale = preview()
    assert ("Labels to change: 2" in stale.text, in_force()) == (True, [])
    relabel(yard, "music")
    assert "Line 3: The label" in soup(moderator.post(IMPORT, hidden_fields(stale))).text
    assert in_force() == [("music", None, None)]
    moderator.post(IMPORT, hidden_fields(preview()))
    assert [label for label, *_ in in_force()] == ["impact", "wind"]


def test_nested_ranges_import_and_a_changed_range_is_a_change(sounds):
    yard = sounds[1]
    relabel(yard, "ripple", start=5, end=15)
    rows = "".join(f"\n{yard.pk},{row}" for row in ("splash,32,33", "wind,30,45", "ripple,5,20"))
    label_files.apply(
        label_files.preview(f"id,label,start,end{rows}".encode(), Entry.objects.all())[0], None
    )
    assert in_force() == [("ripple", 5, 20), ("wind", 30, 45), ("splash", 32, 33)]


def test_the_command_previews_and_exports_under_an_ascii_locale(sounds, tmp_path, monkeypatch):
    (file := tmp_path / "labels.csv").write_text(f"id,label\n{sounds[1].pk},wind")
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    call_command("soundsearch_labels", "import", file, "--apply")
    call_command("soundsearch_labels", "export")
    terminal.flush()
    preview, export = terminal.buffer.getvalue().decode().split("id,title")
    assert ("Caf\\xe9" in preview, "Café" in export) == (True, True)


def test_an_older_export_leaves_newer_corrections_alone_and_shows_conflicts(sounds, tmp_path):
    door, file = sounds[0], tmp_path / "labels.csv"
    relabel(door, "drip")
    run("export", file)
    relabel(door, "pour")
    run("import", file, "--apply")
    assert in_force() == [("pour", None, None)]
    file.write_bytes(file.read_bytes().replace(b"drip", b"splash"))
    assert "set it to “pour” since" in run("import", file, "--apply")
    assert in_force() == [("pour", None, None)]


def test_the_models_labels_are_exported_and_only_edited_rows_become_corrections(sounds, tmp_path):
    run("export", file := tmp_path / "labels.csv", "--all")
    file.write_bytes(file.read_bytes().replace(b",wind,", b",pour,"))
    run("import", file, "--apply")
    assert in_force() == [("pour", None, None)]


def test_changing_a_moments_times_moves_it(sounds, tmp_path):
    relabel(sounds[1], "drip", start=10, end=12)
    run("export", file := tmp_path / "labels.csv")
    file.write_bytes(file.read_bytes().replace(b",10.0000,12.0000,", b",30,31,"))
    run("import", file, "--apply")
    assert in_force() == [("drip", 30, 31)]


def test_a_list_of_classes_has_its_spaces_mended_and_control_characters_refused(library):
    with pytest.raises(label_files.BadRows):
        import_classes(b"name\nCat\nDog\x1b[0m\n")
    assert import_classes("name\nDog\xa0bark\n".encode()) == (1, 0)
    assert SiteClass.objects.get().name == "Dog bark"


def test_a_preview_names_the_class_that_an_answer_is_about(sounds, moderator, tmp_path):
    SiteClass.objects.create(name="<Creaks>")
    (file := tmp_path / "x.csv").write_text(f"id,class,label\n{sounds[0].pk},creak,yes\n")
    assert "is it '<Creaks>': - -> yes" in run("import", file)
    page = soup(moderator.post(IMPORT, {"file": SimpleUploadedFile("x.csv", file.read_bytes())}))
    assert page.select("form td")[-1].text == "<Creaks>: yes"


@pytest.mark.parametrize("stamp", [slice(None), slice(-10), slice(0)], ids=["new", "old", "none"])
def test_a_row_copied_for_another_class_leaves_the_first_alone(library, sounds, tmp_path, stamp):
    creak, _ = (SiteClass.objects.create(name=name) for name in ("Creak", "Slam"))
    target = labelling.Target(library.entry(sounds[0]).pk, site_class_id=creak.pk)
    labelling.correct(target, "yes", None, None)

    def change(rows):
        rows[0].update({"class": "Slam", "label": "no", "stamp": rows[0]["stamp"][stamp]})

    run("import", edited(tmp_path / "x.csv", change), "--apply")
    answers = Correction.objects.filter(active=True).values_list("site_class__name", "label")
    assert dict(answers) == {"Creak": "yes", "Slam": "no"}
