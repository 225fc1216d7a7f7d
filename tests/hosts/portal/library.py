from datetime import timedelta

from django.core.files.base import ContentFile

from tests.hosts.portal.models import Recording

TITLE, DOWNLOADS = "name", "plays"


def create(title, description, audio, seconds):
    file, length = ContentFile(audio, "take.wav"), timedelta(seconds=seconds) or None
    return Recording.objects.create(name=title, story=description, audio=file, length=length)


def set_tags(sound, tags):
    sound.tags.set(tags)


def replace_audio(sound, audio):
    sound.audio.save("retake.wav", ContentFile(audio))


def hide(sound):
    Recording.objects.filter(pk=sound.pk).update(listed=False)


def publish(sound):
    Recording.objects.filter(pk=sound.pk).update(listed=True)
