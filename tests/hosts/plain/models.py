from django.db import models


class Sound(models.Model):
    title = models.TextField()
    notes = models.TextField(blank=True)
    keywords = models.TextField(blank=True)
    file = models.FileField()
    seconds = models.FloatField(default=0)
    downloads = models.IntegerField(default=0)
    is_public = models.BooleanField(default=True)

    def __str__(self):
        return self.title
