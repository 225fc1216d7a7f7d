from pathlib import Path

from django.conf import settings
from django.db import models


class Tag(models.Model):
    name = models.TextField(unique=True)

    def __str__(self):
        return self.name


class Pack(models.Model):
    name = models.TextField()

    def __str__(self):
        return self.name


class Sound(models.Model):
    original_filename = models.TextField()
    description = models.TextField(blank=True)
    duration = models.FloatField(default=0)
    num_downloads = models.IntegerField(default=0)
    moderation_state = models.CharField(max_length=2, default="PE")
    tags = models.ManyToManyField(Tag, through="SoundTag")
    username = models.TextField(default="")
    license = models.CharField(max_length=8, default="", choices=[("by", "Attribution")])
    pack = models.ForeignKey(Pack, models.SET_NULL, null=True)
    samplerate = models.FloatField(null=True)
    created = models.DateTimeField(null=True)

    def __str__(self):
        return self.original_filename

    def locations(self):
        return {"path": str(Path(settings.MEDIA_ROOT, f"{self.pk}.wav"))}


class SoundTag(models.Model):
    sound = models.ForeignKey(Sound, models.CASCADE)
    tag = models.ForeignKey(Tag, models.CASCADE)

    def __str__(self):
        return str(self.tag)


class SoundAnalysis(models.Model):
    sound = models.ForeignKey(Sound, models.CASCADE, related_name="analyses")

    def __str__(self):
        return str(self.sound)
