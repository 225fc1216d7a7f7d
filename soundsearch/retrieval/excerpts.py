"""Cut a stretch from a sound's original file, for a viewer who may have it."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from typing import Any

from cachetools import LRUCache
from django.core.cache import cache
from django.http import HttpRequest
from django.utils.translation import gettext as _

from classifier.errors import AudioTooLong, UnreadableAudio
from soundsearch.conf import options
from soundsearch.models import Entry, sound_key
from soundsearch.query_files import throttle
from soundsearch.retrieval.errors import NoSuchExample, Refused, SearchError
from soundsearch.sources import audio_files, get_source

MAX_SECONDS = 120
_MAX_BYTES = 100e6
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
        if not first < last <= first + MAX_SECONDS:
            raise SearchError("end", _("Give an end at most %d s after the start.") % MAX_SECONDS)
        if first >= (length or options().MAX_AUDIO_SECONDS):
            raise SearchError("start", _("The sound is not that long."))
        version = audio_files.short_hash(
            sound.pk, audio_files.version(sound, source), first, last, playable
        )
        return cls(sound, first, last, playable, version)

    def wav(self, request: HttpRequest) -> bytes:
        with _lock:
            data = _recent.get(self.version)
        if data is None:
            _count_against_limit(request)
            data = self._cut()
            with _lock, suppress(ValueError):  # One larger than the whole cache is not kept.
                _recent[self.version] = data
        return data

    def _cut(self) -> bytes:
        # A web process loads the decoder only for its first excerpt.
        from classifier.audio.excerpts import excerpt

        try:
            with audio_files.opened(self.sound, get_source()) as file:
                data = excerpt(
                    file, self.start, self.end, playable=self.playable, max_bytes=_MAX_BYTES
                )
        except AudioTooLong as error:
            raise SearchError("end", str(error)) from error
        except UnreadableAudio as error:
            raise Refused(_("The sound's file cannot be decoded."), 409) from error
        except audio_files.StorageError as error:
            raise Refused(_("The sound's file cannot be read just now."), 503) from error
        if not data:
            raise SearchError("start", _("The sound is not that long."))
        return data


def _seconds(name: str, text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise SearchError(name, _("Give a number of seconds."))


def _count_against_limit(request: HttpRequest) -> None:
    key = f"soundsearch.excerpts.{throttle.address_of(request)}.{int(time.time() // 60)}"
    cache.add(key, 0, 120)
    count = 0
    with suppress(ValueError):  # A cache that keeps nothing has nothing to add to.
        count = cache.incr(key)
    if count > options().EXCERPTS_PER_MINUTE:
        raise Refused(_("Too many excerpts in a minute. Please wait a moment."), 429)
