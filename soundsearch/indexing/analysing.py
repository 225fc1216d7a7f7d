"""One attempt at one job. Only workers import this module, and with it the audio libraries."""

import logging

from celery.exceptions import SoftTimeLimitExceeded
from django import db

from classifier.analysis import analyse
from classifier.audio.fingerprint import Fingerprint
from classifier.audio.recording import Progress
from classifier.errors import AudioTooLong, EncoderError, SilentAudio, UnreadableAudio
from classifier.segmentation.moments import LONG_SECONDS
from classifier.segmentation.segmenter import Segmenter
from classifier.segmentation.windows import WindowClassifier
from soundsearch.indexing import sync
from soundsearch.indexing.storing import ResultStore, up_to_date
from soundsearch.labelling.moments import LOWEST_THRESHOLD
from soundsearch.learning.active_model import model_for
from soundsearch.models import Entry, State, database
from soundsearch.models.encoder import local_encoder
from soundsearch.sources import SoundSource, audio_files, get_source
from soundsearch.work.encoder import worker_encoder
from soundsearch.work.jobs import Lease
from soundsearch.work.threads import one_core

logger = logging.getLogger(__name__)

RETRY_SECONDS = (2, 15)
MAX_ATTEMPTS = len(RETRY_SECONDS) + 1
_KILLS_WORKERS = f"The worker stopped on this file {MAX_ATTEMPTS} times. It may be damaged."


class Postponed(Exception):
    """Raised by a progress callback to stop an attempt without counting it."""


def analyse_sound(lease: Lease, progress: Progress) -> None:
    source, job = get_source(), lease.job
    sound = source.sounds().using(database()).filter(pk=job.entry.sound_id).first()
    if sound is None:
        sync.forget([job.pk])
        return
    store = ResultStore(lease, sound, audio_files.version(sound, source))
    if job.attempts > MAX_ATTEMPTS + 1:  # Even reading the bytes stops the worker.
        store.failed(_KILLS_WORKERS)
        return
    try:
        with lease.kept_alive(), one_core():
            _attempt(store, source, progress)
    except (Postponed, db.Error):
        raise
    except SoftTimeLimitExceeded:
        store.failed("The analysis ran out of time.")
    except Exception as error:
        if job.attempts < MAX_ATTEMPTS:
            logger.warning("Will try sound %s again: %r", sound.pk, error.__cause__ or error)
            lease.retry_in(RETRY_SECONDS[job.attempts - 1])
        elif isinstance(error, audio_files.StorageError):
            store.unreachable(str(error))
        else:
            logger.exception("Gave up on sound %s.", sound.pk)
            store.failed(f"The analysis met an error ({type(error).__name__}: {error}).")


def _attempt(store: ResultStore, source: SoundSource, progress: Progress) -> None:
    job, encoder = store.lease.job, worker_encoder()
    model = model_for(encoder.key if encoder else "")
    limit = source.options.MAX_AUDIO_SECONDS
    try:
        with audio_files.opened(store.sound, source) as file:
            store.audio_digest = audio_files.digest(file)
            if job.attempts > MAX_ATTEMPTS:
                store.failed(_KILLS_WORKERS)
                return
            is_current = Entry.objects.filter(up_to_date(with_encoder=bool(encoder)), pk=job.pk)
            is_same_file = store.audio_digest == job.entry.audio_digest
            if not job.force and is_same_file and is_current.exists():
                store.unchanged()
                return
            analysis = analyse(file, model, encoder, max_seconds=limit, progress=progress)
            moments = None
            if analysis.duration >= LONG_SECONDS:
                segmenter = Segmenter(
                    LOWEST_THRESHOLD, WindowClassifier(encoder, model), with_excerpts=True
                )
                moments = segmenter.file(file, max_seconds=limit, progress=progress)
            if encoder and encoder != local_encoder():
                raise EncoderError("The encoder's files changed during the analysis.")
    except UnreadableAudio as error:
        store.without_label(State.FAILED, str(error))
    except AudioTooLong as error:
        at_least = max(error.duration or 0, source.duration(store.sound) or 0)
        store.without_label(State.SKIPPED, str(error), at_least)
    except SilentAudio as error:
        store.fingerprint = Fingerprint(error.duration or 0)
        store.without_label(State.SKIPPED, str(error), error.duration)
    else:
        store.classified(analysis, model, moments)
