"""Analyse a visitor's file. It gets one attempt, and its audio is dropped whatever happens."""

import io
import logging
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext_noop

from classifier.analysis import analyse
from classifier.errors import AudioTooLong, SilentAudio, UnreadableAudio
from soundsearch.conf import options
from soundsearch.learning.active_model import model_for
from soundsearch.models import QueryFile, State, packed
from soundsearch.models.encoder import embedded, local_encoder
from soundsearch.query_files import storage
from soundsearch.work.threads import one_core

logger = logging.getLogger(__name__)

# Translated when shown, since a worker does not know the visitor's language.
_REASONS = {
    AudioTooLong: gettext_noop("The audio is longer than the limit of %(seconds)s seconds."),
    SilentAudio: gettext_noop("The file holds only silence."),
    UnreadableAudio: gettext_noop("The file is not audio in a supported format, or is damaged."),
}


def analyse_waiting_files() -> None:
    for token in list(storage.waiting().order_by("sent_at").values_list("pk", flat=True)):
        waiting = storage.waiting().filter(pk=token)
        audio = waiting.values_list("audio", flat=True).first()
        if audio is not None and waiting.update(taken_at=timezone.now(), audio=b""):
            QueryFile.objects.filter(pk=token).update(**_outcome(bytes(audio)))


def _outcome(audio: bytes) -> dict[str, Any]:
    try:
        with one_core():
            limit = options().EXAMPLE_MAX_SECONDS
            encoder = local_encoder()
            model = model_for(encoder.key if encoder else "")
            analysis = analyse(io.BytesIO(audio), model, encoder, max_seconds=limit)
    except (AudioTooLong, SilentAudio, UnreadableAudio) as error:
        return {"state": State.FAILED, "reason": _REASONS[type(error)]}
    except Exception:  # The task that this interrupted must carry on.
        logger.exception("Could not analyse an example.")
        return {"state": State.FAILED, "reason": gettext_noop("The file could not be analysed.")}
    return {
        "state": State.DONE,
        "vector": packed(analysis.timbre),
        **embedded(analysis),
        "peaks": analysis.peaks,
        "duration": analysis.duration,
        "label": analysis.prediction.label,
        "probability": analysis.prediction.probability,
    }
