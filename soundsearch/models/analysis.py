"""What workers compute. Features are kept apart from predictions, and those from corrections."""

from collections.abc import Iterable

import numpy as np
from django.db import models

from classifier.encoder.embeddings import ROW_LENGTH, Embeddings
from classifier.models import model as classifier_model
from classifier.models.similarity import DIMENSIONS
from soundsearch.models.base import Row
from soundsearch.models.library import Entry, Moment
from soundsearch.text.vocabulary import LABEL_CHOICES

FLOATS, HALVES = "<f4", "<f2"
"""How numbers are stored. What an encoder gave is stored as halves."""


class Analysis(Row):
    """What decoding gave. A new model classifies from this, and decodes nothing."""

    entry = models.OneToOneField(Entry, models.CASCADE, primary_key=True)
    feature_key = models.CharField(max_length=200)
    """The feature set and its version, which fix the meaning of `features`."""
    segmentation = models.CharField(max_length=16, blank=True)
    """What found the moments. Empty for a short sound."""
    sample_rate = models.IntegerField(default=0)
    peaks = models.BinaryField()
    spectrum = models.BinaryField(default=b"")
    """With the peaks and the length, the sound's `Fingerprint`."""
    features = models.BinaryField()
    encoder_key = models.CharField(max_length=32, blank=True, default="", db_index=True)
    """Empty until an encoder has heard the sound."""
    encoder_features = models.BinaryField(default=b"")
    moment_features = models.BinaryField(default=b"")
    moments_model = models.CharField(max_length=16, blank=True, default="")
    """The model that the moments were segmented with. Empty until they are first re-scored."""

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.feature_key} of entry {self.pk}"


class Prediction(Row):
    """What the model made of the features."""

    entry = models.OneToOneField(Entry, models.CASCADE, primary_key=True)
    model = models.CharField(max_length=16, db_index=True)
    label = models.CharField(max_length=16, choices=LABEL_CHOICES)
    probability = models.FloatField()
    kind_probabilities = models.JSONField()
    event_probabilities = models.JSONField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.label} {self.probability:.0%}"

    @property
    def result(self) -> classifier_model.Prediction:
        return classifier_model.Prediction(self.kind_probabilities, self.event_probabilities)


class Vector(Row):
    """The place of a whole sound, or else of a moment, in the timbre and embedding spaces."""

    entry = models.OneToOneField(Entry, models.CASCADE, null=True)
    moment = models.OneToOneField(Moment, models.CASCADE, null=True)
    space = models.CharField(max_length=16)
    stored_at = models.DateTimeField(auto_now=True, db_index=True)
    data = models.BinaryField()
    embedding_space = models.CharField(max_length=16, blank=True, default="")
    embedding = models.BinaryField(default=b"")
    """Empty until an encoder has heard it. `embeddings` reads it."""

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"vector {self.pk}"


def packed(numbers: np.ndarray | None, dtype: str = FLOATS) -> bytes:
    return b"" if numbers is None else numbers.astype(dtype).tobytes()


def unpacked(data: bytes | memoryview, dtype: str = FLOATS) -> np.ndarray:
    return np.frombuffer(data, dtype).astype(np.float32, copy=False)


def timbres(stored: Iterable[bytes | memoryview]) -> np.ndarray:
    """A row for each `Vector.data`."""
    return unpacked(b"".join(stored)).reshape(-1, DIMENSIONS)


def embeddings(stored: Iterable[bytes | memoryview]) -> Embeddings:
    """From values of `Vector.embedding`."""
    return Embeddings.from_rows(unpacked(b"".join(stored), HALVES).reshape(-1, ROW_LENGTH))


def packed_embeddings(given: Embeddings) -> list[bytes]:
    """Values for `Vector.embedding`."""
    return [packed(row, HALVES) for row in given.rows().reshape(-1, ROW_LENGTH)]
