import pytest

from classifier.errors import DatasetError
from classifier.tables import as_text, read_table
from classifier.training.dataset import read_dataset

CLEAN = 'path,title\na.wav,"Café, door"\nb.wav,"5"" nail; bent"\n'
EXPECTED = [("a.wav", "Café, door"), ("b.wav", '5" nail; bent')]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("path,title", " Path , TITLE ").encode(),
        ("My sounds, 2026\n\n" + CLEAN.replace("\nb", "\n,\n\nb") + ",\n").encode(),
        'sep=;\npath;title\na.wav;Café, door\nb.wav;"5"" nail; bent"'.encode(),
        'path\ttitle\t\t\na.wav\tCafé, door\t\t\nb.wav\t5" nail; bent\t\t\n'.encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert [(r["path"], r["title"]) for r in read_table(data, required=["path"])] == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "No header row has the columns path"),
        ("file,title\na.wav,A", "No header row has the columns path"),
        ("path,title\na.wav,Door, slam", "Line 2 has more cells"),
        ('path,title\na.wav,"Door\nb.wav,B', "Line 2 has a quote"),
        ("path,Title,title\na.wav,A,B", "title twice"),
    ],
)
def test_an_ambiguous_table_names_the_cause(text, cause):
    with pytest.raises(DatasetError, match=cause):
        read_table(text.encode(), required=["path"])


def test_a_dataset_names_the_row_without_a_label_and_the_missing_file(tmp_path):
    (tmp_path / "manifest.csv").write_text("path,label\na.wav,wind\nb.wav,\n")
    with pytest.raises(DatasetError, match="line 3 has no label"):
        read_dataset(tmp_path)
    (tmp_path / "manifest.csv").write_text("path,label\na.wav,wind\n")
    with pytest.raises(DatasetError, match=r"do not exist, such as .*a\.wav"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1"])
def test_text_never_becomes_a_formula(cell):
    assert as_text(cell) == f"'{cell}"


def test_a_fold_is_a_whole_number_however_it_is_written(tmp_path):
    (tmp_path / "a").touch()
    (tmp_path / "manifest.csv").write_text("path,label,fold\na,wind,4.0\na,Drip,4e+00\na,x,04\n")
    assert {clip.fold for clip in read_dataset(tmp_path)} == {"4"}
    (tmp_path / "manifest.csv").write_text("path,label,fold\na,wind,#DIV/0!\n")
    with pytest.raises(DatasetError, match="line 2 has the fold '#DIV/0!'"):
        read_dataset(tmp_path)


def test_linked_label_folders_count_and_a_loop_of_links_ends(dataset, tmp_path):
    (tmp_path / "Environmental").symlink_to(dataset / "wind")
    (tmp_path / "music").symlink_to(dataset / "music")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [clip.label for clip in read_dataset(tmp_path)] == ["other"] * 6 + ["music"] * 6


@pytest.mark.parametrize("typo", ["impact.", "impcat", "im pact", "dogg", "dog-"])
def test_a_misspelt_label_trains_no_new_class(tmp_path, typo):
    (tmp_path / "a").touch()
    rows = "".join(f"a,{label}\n" for label in [*["impact", "dog", "c", "c#"] * 4, typo])
    (tmp_path / "manifest.csv").write_text(f"path,label\n{rows}")
    with pytest.raises(
        DatasetError, match=r"line 18 has the label .* misspelling of '(impact|dog)'"
    ):
        read_dataset(tmp_path)
