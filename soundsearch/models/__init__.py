from soundsearch.models.analysis import HALVES, Analysis, Prediction, Vector, packed, unpacked
from soundsearch.models.library import Entry, Labelled, Moment, State, sound_key
from soundsearch.models.moderation import Correction, TrainedModel
from soundsearch.models.transactions import (
    after_commit,
    atomic,
    database,
    let_others_write,
    reading_primary,
)
from soundsearch.models.work import EncoderReport, Job, Priority, QueryFile, Sweep

__all__ = [
    "HALVES",
    "Analysis",
    "Correction",
    "EncoderReport",
    "Entry",
    "Job",
    "Labelled",
    "Moment",
    "Prediction",
    "Priority",
    "QueryFile",
    "State",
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
