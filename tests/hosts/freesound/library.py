from pathlib import Path

import soundsearch
from tests.hosts.freesound.models import Sound, SoundTag, Tag

TITLE, DOWNLOADS = "original_filename", "num_downloads"


def create(title, description, audio, seconds):
    sound = Sound.objects.create(original_filename=title, description=description)
    Sound.objects.filter(pk=sound.pk).update(duration=seconds, moderation_state="OK")
    replace_audio(sound, audio)
    sound.refresh_from_db()
    return sound


def set_tags(sound, tags):
    SoundTag.objects.filter(sound=sound).delete()
    for name in tags:
        SoundTag.objects.create(sound=sound, tag=Tag.objects.get_or_create(name=name)[0])


def replace_audio(sound, audio):
    Path(sound.locations()["path"]).write_bytes(audio)
    soundsearch.enqueue(sound)


def hide(sound):
    Sound.objects.filter(pk=sound.pk).update(moderation_state="PE")


def publish(sound):
    Sound.objects.filter(pk=sound.pk).update(moderation_state="OK")
