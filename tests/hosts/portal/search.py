from django.db.models import Q

from soundsearch.sources import SoundSource


class PortalSource(SoundSource):
    def visible(self, request):
        shared = Q(shared_with=request.user) if request.user.is_authenticated else Q()
        return self.model.objects.filter(Q(listed=True) | shared)
