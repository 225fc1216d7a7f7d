from soundsearch.models.analysis import (
    FLOATS,
    HALVES,
    Analysis,
    Prediction,
    Vector,
    packed,
    unpacked,
)
from soundsearch.models.categories import CategoryTree
from soundsearch.models.changes import Change
from soundsearch.models.library import Entry, Labelled, Moment, State, sound_key
from soundsearch.models.moderation import Correction, TrainedModel
from soundsearch.models.pages import ReviewPage, StatusPage
from soundsearch.models.site_classes import Membership, SiteClass
from soundsearch.models.transactions import (
    after_commit,
    atomic,
    database,
    let_others_write,
    reading_primary,
)
from soundsearch.models.work import EncoderReport, Job, Priority, QueryFile, Sweep

__all__ = [
    "FLOATS",
    "HALVES",
    "Analysis",
    "CategoryTree",
    "Change",
    "Correction",
    "EncoderReport",
    "Entry",
    "Job",
    "Labelled",
    "Membership",
    "Moment",
    "Prediction",
    "Priority",
    "QueryFile",
    "ReviewPage",
    "SiteClass",
    "State",
    "StatusPage",
    "Sweep",
    "TrainedModel",
    "Vector",
    "after_commit",
    "atomic",
    "database",
    "let_others_write",
    "packed",
    "reading_primary",
    "sound_key",
    "unpacked",
]
