"""A source that goes wrong on cue. A test gives its cues as files, which workers can see."""

import io
import os
import signal
import time
from pathlib import Path

from celery import current_task
from django.conf import settings
from django.dispatch import receiver

from soundsearch.signals import sound_classified
from soundsearch.sources import SoundSource


def cue(name):
    return Path(settings.MEDIA_ROOT, name)


class _Audio(io.BytesIO):
    def __init__(self, data, title):
        super().__init__(data)
        self.title = title

    def seek(self, *where):
        """The decoder is the first to seek, so this is in mid-analysis."""
        if self.title == "killer":
            with cue("deaths").open("a") as deaths:
                deaths.write("x")
            os.kill(os.getpid(), signal.SIGKILL)
        while current_task and self.title == "held" and cue("hold").exists():
            cue("holding").write_text(str(os.getpid()))
            time.sleep(0.05)
        return super().seek(*where)


class FaultySource(SoundSource):
    def open_audio(self, sound):
        if cue("outage").exists():
            raise ConnectionError("the storage is down")
        with super().open_audio(sound) as file:
            return _Audio(file.read(), sound.title)


@receiver(sound_classified)
def _record(sound, **kwargs):
    with cue("classified").open("a") as log:
        log.write(f"{sound.title}\n")
