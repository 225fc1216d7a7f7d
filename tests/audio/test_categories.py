"""The table of a tree, and how text names a category."""

import pytest

from classifier.categories.naming import Namer, Text
from classifier.categories.phrases import shipped_phrases, texts_of
from classifier.categories.tree import BadTree, read_tree, shipped_tree
from classifier.encoder.space import load_embedding_space
from classifier.search import ucs, words

TABLE = "parent,name,phrase\nBirds,Wind,wings\nMusic,Wind,a flute; a horn\nBirds,Owl,\n"


def test_the_shipped_phrases_are_those_of_the_shipped_tree():
    """After an edit of the table, run `make model`."""
    assert list(shipped_phrases().vectors) == texts_of(shipped_tree())
    assert shipped_phrases().space == load_embedding_space().id


def test_every_shipped_category_can_be_chosen_by_its_plain_name():
    tree = shipped_tree()
    assert [tree.shortest(c.path) for c in tree.categories] == [c.name for c in tree.categories]


@pytest.mark.parametrize(
    "data",
    [
        TABLE.encode("utf-16"),
        TABLE.replace("a flute; a horn", '"a flute; a horn"').replace(",", ";").encode(),
        b"Name,Phrase,Parent\r\nWind,wings,Birds\r\nOwl,,\r\n Wind ,a flute;a horn;,Music\r\n",
        TABLE.replace("Birds,Owl", "birds,Owl").encode("utf-8-sig"),
    ],
)
def test_a_table_is_read_however_it_was_saved(data):
    assert read_tree(data).categories == read_tree(TABLE.encode()).categories
    assert list(read_tree(data).by_path) == ["Birds › Wind", "Birds › Owl", "Music › Wind"]


def test_a_repeated_name_needs_its_parent():
    tree = read_tree(TABLE.encode())
    assert (len(tree.find("wind")), tree.find("music>WIND")) == (2, ["Music › Wind"])
    assert list(map(tree.shortest, tree.by_path)) == ["Birds › Wind", "Owl", "Music › Wind"]


def test_every_bad_row_is_named():
    rows = ",A,x\nB,,x\nB,C,x\nb,c,y\nB,D>E,x\nB,F,x,y,z\nB,G," + "x" * 201
    with pytest.raises(BadTree) as raised:
        read_tree(f"parent,name,phrase\n{rows}".encode())
    assert [problem[:6] for problem in raised.value.problems] == [f"Line {n}" for n in "235678"]


def test_a_longer_name_outweighs_a_word_of_it():
    tree = shipped_tree()
    texts = [Text(words.index_terms([title])) for title in ("WashingMachine1.flac", "hh_open_03")]
    best = Namer(tree).scores(texts).argmax(axis=1)
    assert [tree.categories[n].name for n in best] == ["Washing machine", "Hi-hat"]


@pytest.mark.parametrize(
    ("title", "added"),
    [
        ("WATRSplsh_Bucket Throw.wav", "water splash "),
        ("watrsplsh-Mine_Bucket.wav", "water splash "),
        ("THUN_Far.wav", "weather thunder "),
        ("Hail to the king", ""),
        ("MIX_final.wav", ""),
        ("WATRSplshy_x", ""),
    ],
)
def test_a_ucs_id_is_read_as_its_words(title, added):
    assert ucs.spelt_out(title) == added + title
