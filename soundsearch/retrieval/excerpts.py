"""Cut a stretch from a sound's original file, for a viewer who may have it."""

import io
import math
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import IO, Any

from cachetools import LRUCache
from django.http import HttpRequest
from django.utils.translation import gettext as _

from classifier.errors import AudioTooLong, UnreadableAudio
from soundsearch.conf import options
from soundsearch.models import Entry, sound_key
from soundsearch.query_files import throttles
from soundsearch.retrieval.errors import NoSuchExample, Refused, SearchError
from soundsearch.sources import audio_files, get_source

MAX_SECONDS = 120
# Two minutes of stereo at 192 kHz take 184 MB. An excerpt goes to disk beyond the second size.
_MAX_BYTES, _BYTES_IN_MEMORY = 400e6, 4_000_000
_recent: LRUCache[str, bytes] = LRUCache(32_000_000, len)
_lock = Lock()


@dataclass(frozen=True)
class Excerpt:
    sound: Any
    start: float
    end: float
    playable: bool
    version: str
    """It changes whenever the audio that would be delivered does."""

    @classmethod
    def of(cls, key: str, request: HttpRequest, start: str, end: str, playable: bool) -> "Excerpt":
        """Checks the request. It decodes nothing."""
        source = get_source()
        if (sound := source.visible(request).filter(pk=sound_key(key)).first()) is None:
            raise NoSuchExample("sound", _("There is no such sound."))
        if not source.allows_excerpts(sound):
            raise Refused(_("This site does not give out parts of this sound."), 403)
        first = _seconds("start", start or "0")
        length = Entry.objects.filter(sound=sound.pk).values_list("duration", flat=True).first()
        last = _seconds("end", end) if end else first + MAX_SECONDS
        if not 0 < round(last - first, 6) <= MAX_SECONDS:
            raise SearchError("end", _("Give an end at most %d s after the start.") % MAX_SECONDS)
        if first >= (length or options().MAX_AUDIO_SECONDS):
            raise SearchError("start", _("The sound is not that long."))
        version = audio_files.short_hash(
            sound.pk, audio_files.version(sound, source), first, last, playable
        )
        return cls(sound, first, last, playable, version)

    def wav(self, request: HttpRequest) -> IO[bytes]:
        """An open file, which the caller closes."""
        with _lock:
            if (data := _recent.get(self.version)) is not None:
                return io.BytesIO(data)
        if not throttles.allows(request, "excerpts", options().EXCERPTS_PER_MINUTE):
            raise Refused(_("Too many excerpts in a minute. Please wait a moment."), 429)
        with ExitStack() as unless_cut:
            target = unless_cut.enter_context(SpooledTemporaryFile(_BYTES_IN_MEMORY))
            self._cut(target)
            unless_cut.pop_all()
        # A player asks again for each seek, and what it plays is 23 MB at most.
        if self.playable or target.seek(0, io.SEEK_END) <= _BYTES_IN_MEMORY:
            target.seek(0)
            with _lock:
                _recent[self.version] = target.read()
        return target

    def _cut(self, target: IO[bytes]) -> None:
        # A web process loads the decoder only for its first excerpt.
        from classifier.audio.excerpts import write_excerpt

        try:
            with audio_files.opened(self.sound, get_source()) as file:
                samples = write_excerpt(
                    file, self.start, self.end, target, playable=self.playable, max_bytes=_MAX_BYTES
                )
        except AudioTooLong as error:
            raise SearchError("end", str(error)) from error
        except UnreadableAudio as error:
            raise Refused(_("The sound's file cannot be decoded."), 409) from error
        except audio_files.StorageError as error:
            raise Refused(_("The sound's file cannot be read just now."), 503) from error
        if not samples:
            raise SearchError("start", _("The sound is not that long."))


def _seconds(name: str, text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise SearchError(name, _("Give a number of seconds."))
