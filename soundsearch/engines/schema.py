"""The fields that every engine keeps. The host's own fields join them under a prefix."""

from soundsearch.sources import fields

TAG_TERMS, TITLE_TERMS, OTHER_TERMS = TEXT = ("tag_terms", "title_terms", "other_terms")
"""Stems, in the order of the text."""
WORDS = "plain_words"
"""The words of the title and the tags as they are spelt, for suggestions and half words."""
TAG = "tag"
NAMES = "names"
"""Whole titles, file names and values of the host's fields, as `words.name_keys` gives them."""
CLASS, CATEGORY = OF_ITEMS = ("class", "category")
"""The ids of the site's own classes; a category's path and its parent.

These alone differ between a recording and its moments.
"""
LABEL = "label"
"""As a facet, it counts each label, material and kind."""

ID, ENTRY, DURATION, PROBABILITY, DOWNLOADS = "id", "entry", "duration", "probability", "downloads"
START = "start"
"""A moment's second in its recording."""
WITHIN = "within"
"""For an excerpt of a moment that is itself searched, that moment's length."""

MOMENT, LIKELY, HAS_TIMBRE, HAS_EMBEDDING = FLAGS = ("moment", "likely", "timbred", "embedded")
"""A likely item is a whole sound, or a moment whose label is probable enough to be listed."""

RESULTS_A_RECORDING = 3


def keyword_fields() -> list[str]:
    """Those of a whole sound, which its moments share."""
    return [
        *TEXT,
        WORDS,
        TAG,
        NAMES,
        *(f.keyword for f in fields.declared().values() if f.is_facet),
        *(f.group for f in fields.groups()),
    ]


def number_fields() -> list[str]:
    return [DOWNLOADS, *(f.number for f in fields.declared().values() if f.is_ordered)]
