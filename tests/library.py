"""Drive whichever host is under test."""

import io
import os
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
from django.conf import settings

from classifier.analysis import analyse
from classifier.models.model import Prediction
from classifier.models.similarity import DIMENSIONS, load_space, unit
from classifier.segmentation.moments import Moment
from classifier.taxonomy import EVENTS, KINDS, LABELS, kind_of
from soundsearch.engines import pgvector
from soundsearch.indexing.entry_points import enqueue
from soundsearch.labelling import effective_label
from soundsearch.labelling.moments import replace_moments
from soundsearch.models import Analysis, Entry, Job, State, Vector, packed
from soundsearch.models.changes import record
from soundsearch.sources import audio_files, get_source
from tests.hosts import app
from tests.sounds import clip


class Library:
    def __init__(self):
        package = os.environ["DJANGO_SETTINGS_MODULE"].removesuffix(".settings")
        self.host = import_module(f"{package}.library")
        self.model = get_source().model
        self.set_tags, self.hide, self.publish = (
            self.host.set_tags,
            self.host.hide,
            self.host.publish,
        )
        self.replace_audio = self.host.replace_audio

    def upload(self, title="sound", audio="block", *, tags=(), description="", seconds=0):
        """`audio` is a file's bytes, or the name of a physical model."""
        data = clip(audio) if isinstance(audio, str) else audio
        sound = self.host.create(title, description, data, seconds)
        if tags:
            self.set_tags(sound, list(tags))
        return sound

    def add(
        self,
        title,
        label="other",
        probability=0.5,
        *,
        duration=1.0,
        downloads=0,
        vector=None,
        **text,
    ):
        """A sound with the given outcome, for tests of ranking that must not hang on the model."""
        sound = self.upload(title, b"unused", **text)
        if downloads:
            self.update(sound, **{self.host.DOWNLOADS: downloads})
            enqueue(sound)
        Job.objects.filter(entry__sound=sound).delete()
        entry = Entry.objects.filter(sound=sound)
        version = audio_files.version(sound, get_source())
        entry.update(state=State.DONE, duration=duration, measured=True, audio_version=version)
        rest = (1 - probability) / len(LABELS)
        kinds = dict.fromkeys(KINDS, rest) | {kind_of(label): probability if label in KINDS else 1}
        events = dict.fromkeys(EVENTS, rest) | ({} if label in KINDS else {label: probability})
        effective_label.prediction_row(entry.get().pk, Prediction(kinds, events), "test").save()
        effective_label.update([entry.get().pk])
        record([entry.get().pk])
        if vector is not None:
            self.place(sound, vector)
        return sound

    def place(self, sound, vector):
        """Put a sound in the similarity space, by its first few coordinates."""
        data = packed(unit(np.pad(np.array(vector, dtype=float), (0, DIMENSIONS - len(vector)))))
        place = {"space": load_space().id, "data": data}
        pgvector.stored([Vector.objects.update_or_create(place, entry=self.entry(sound))[0]])
        record([self.entry(sound).pk])

    def add_moments(self, sound, *moments):
        """Each is (start, end, event, probability), and perhaps the name of a physical model."""
        entry = self.entry(sound)
        Analysis.objects.get_or_create(
            entry=entry, defaults={"peaks": bytes(600), "sample_rate": 8000}
        )
        found = [Moment(*m[:4], _features(*m[4:]), peaks=bytes(150)) for m in moments]
        replace_moments(entry.pk, found)

    def update(self, sound, **fields):
        self.model.objects.filter(pk=sound.pk).update(**fields)

    def overwrite(self, sound, audio):
        """Change the file behind the host's back, as a tagger or a restore does."""
        storage, name = get_source()._location(sound)
        path = storage._object(name) if hasattr(storage, "_object") else Path(storage.path(name))
        path.write_bytes(audio)

    def fields(self, sound):
        fields = sound._meta.concrete_fields
        return {
            f.attname: f.get_prep_value(getattr(sound, f.attname))
            for f in fields
            if not f.primary_key
        }

    def retitle(self, sound, title):
        setattr(sound, self.host.TITLE, title)
        sound.save(update_fields=[self.host.TITLE])

    def entry(self, sound):
        return Entry.objects.get(sound=sound)

    def messages(self):
        """Take what is in the broker: (task name, arguments, whether it is for later)."""
        with app.connection_for_write() as connection:
            queue = connection.SimpleQueue(settings.SOUNDSEARCH.get("QUEUE", "celery"), no_ack=True)
            taken = []
            with suppress(queue.Empty):
                while True:
                    taken.append(queue.get_nowait())
        return [(m.headers["task"], m.payload[0], bool(m.headers["eta"])) for m in taken]

    def work(self):
        """Run the published tasks in this process, until only delayed ones are left."""
        while due := [(name, args) for name, args, later in self.messages() if not later]:
            for name, args in due:
                app.tasks[name].apply(args, throw=True)


@cache
def _features(name="block"):
    return analyse(io.BytesIO(clip(name))).features


def titles(results):
    return [result.title for result in results]
