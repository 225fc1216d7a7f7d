"""Store how a job ended, unless it was taken away in the meantime."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from classifier.audio.fingerprint import Fingerprint
from classifier.models.model import Model
from classifier.models.similarity import load_space
from classifier.segmentation.moments import Moment, segmentation_id
from soundsearch.engines import pgvector
from soundsearch.indexing import sync
from soundsearch.labelling import categories, effective_label, judged_audio, memberships
from soundsearch.labelling.corrections import follow_audio
from soundsearch.labelling.moments import replace_moments
from soundsearch.learning import rescoring
from soundsearch.learning.active_model import light_model, model_for
from soundsearch.models import (
    HALVES,
    Analysis,
    Entry,
    Prediction,
    Priority,
    State,
    Vector,
    atomic,
    database,
    packed,
)
from soundsearch.models.changes import record
from soundsearch.models.encoder import embedded, identity
from soundsearch.signals import sound_classified
from soundsearch.sources import audio_files, get_source
from soundsearch.work import jobs

if TYPE_CHECKING:
    from classifier import analysis


def up_to_date(*, with_encoder: bool) -> Q:
    """Entries whose stored analysis is what a worker would compute today."""
    current = Q(analysis__feature_key=light_model().features, vector__space=load_space().id)
    current &= Q(analysis__segmentation__in=["", segmentation_id()])
    return current & has_embedding() if with_encoder else current


def has_embedding() -> Q:
    site = identity()
    return Q(analysis__encoder_key=site.key, vector__embedding_space=site.space)


@dataclass
class ResultStore:
    lease: jobs.Lease
    sound: models.Model
    audio_version: str
    audio_digest: str = ""
    fingerprint: Fingerprint | None = None

    def classified(
        self, result: "analysis.Analysis", model: Model, moments: list[Moment] | None
    ) -> None:
        pk, prediction = self.lease.job.pk, result.prediction
        self.fingerprint = result.fingerprint
        encoder_key = result.encoder.key if result.encoder else ""

        def save() -> None:
            Analysis(
                entry_id=pk,
                feature_key=result.feature_key,
                segmentation="" if moments is None else segmentation_id(),
                sample_rate=result.rate,
                peaks=result.peaks,
                spectrum=result.fingerprint.spectrum,
                features=packed(result.features),
                encoder_key=encoder_key,
                encoder_features=packed(result.encoder_features, HALVES),
            ).save()
            effective_label.prediction_row(pk, prediction, model.id).save()
            place = {"space": load_space().id, "data": packed(result.timbre), **embedded(result)}
            pgvector.stored([Vector.objects.update_or_create(place, entry_id=pk)[0]])
            replace_moments(pk, moments or [], result.encoder)

        if self._store(
            save,
            state=State.DONE,
            duration=result.duration,
            measured=True,
        ):
            # Another model may have been activated meanwhile, and its re-scoring have passed us.
            if model_for(encoder_key).id != model.id:
                rescoring.rescore([pk])
            sound_classified.send_robust(
                type(self.sound),
                sound=self.sound,
                kind=prediction.kind,
                event=prediction.event,
                probability=prediction.probability,
            )

    def unchanged(self) -> None:
        self.fingerprint = judged_audio.analysed(self.lease.job.entry).fingerprint
        self._store(state=State.DONE)

    def without_label(self, state: State, reason: str, duration: float | None = None) -> None:
        def discard() -> None:
            for table in (Analysis, Prediction, Vector):
                table.objects.filter(entry=self.lease.job.pk).delete()
            replace_moments(self.lease.job.pk, [])

        self._store(
            discard,
            state=state,
            reason=reason,
            duration=duration or get_source().duration(self.sound),
            measured=bool(duration),
        )

    def failed(self, reason: str) -> None:
        """The fault may be the worker's, so what is known of the same audio is kept."""
        if self._is_other_audio():
            self.without_label(State.FAILED, reason)
        else:
            self._store(state=State.FAILED, reason=reason)

    def unreachable(self, reason: str) -> None:
        """With no version on record, the reconcile tries again once the storage answers."""
        self._store(state=State.FAILED, reason=reason, audio_version="")

    def _store(self, also: Callable[[], None] = lambda: None, **changes: Any) -> bool:
        pk, source = self.lease.job.pk, get_source()
        sound = source.sounds().using(database()).filter(pk=self.sound.pk).first()
        if sound is None:
            sync.forget([pk])
            return False
        latest = audio_files.version(sound, source)
        with atomic():
            if not self.lease.finish():
                return False
            if latest not in ("", self.audio_version):
                # Replaced, or still being written, while it was analysed.
                Entry.objects.filter(pk=pk).update(audio_version=latest)
                jobs.add([pk], Priority(self.lease.job.priority))
                return False
            known = {"audio_digest": self.audio_digest} if self.audio_digest else {}
            usual = {"reason": "", "audio_version": self.audio_version, **known}
            Entry.objects.filter(pk=pk).update(finished_at=timezone.now(), **usual | changes)
            if self.audio_digest:
                audio = judged_audio.Audio(self.audio_digest, self.fingerprint)
                follow_audio(self.lease.job.entry, audio)
            also()
            effective_label.update([pk], log=False)
            memberships.update([pk])
            categories.update([pk])
            record([pk])
        return True

    def _is_other_audio(self) -> bool:
        before = self.lease.job.entry.audio_digest
        return bool(before and self.audio_digest) and before != self.audio_digest
