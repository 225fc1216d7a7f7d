from soundsearch.sources import SoundSource


class FreesoundSource(SoundSource):
    def audio_path(self, sound):
        return sound.locations()["path"]

    def audio_url(self, sound):
        return f"/previews/{sound.pk}.mp3"


class SourceWithExcerpts(FreesoundSource):
    def allows_excerpts(self, sound):
        return True
