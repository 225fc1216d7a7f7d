from django.db.models import QuerySet
from django.http import HttpRequest

from demo.sounds.models import Sound, visible_to
from soundsearch.sources import SoundSource


class DemoSource(SoundSource):
    def visible(self, request: HttpRequest) -> QuerySet[Sound]:
        return visible_to(request.user)
