from django.core.files.base import ContentFile

from tests.hosts.plain.models import Sound

TITLE, DOWNLOADS = "title", "downloads"


def create(title, description, audio, seconds):
    file = ContentFile(audio, "sound.wav")
    return Sound.objects.create(title=title, notes=description, file=file, seconds=seconds)


def set_tags(sound, tags):
    sound.keywords = ",".join(tags) + ","
    sound.save(update_fields=["keywords"])


def replace_audio(sound, audio):
    sound.file.save("other.wav", ContentFile(audio))


def hide(sound):
    Sound.objects.filter(pk=sound.pk).update(is_public=False)


def publish(sound):
    Sound.objects.filter(pk=sound.pk).update(is_public=True)
