import re
from typing import Any

from django import forms

from demo.sounds.models import Sound, tags_named


class UploadForm(forms.Form):
    file = forms.FileField()
    title = forms.CharField(
        max_length=300, required=False, help_text="By default, the file's name."
    )
    tags = forms.CharField(max_length=1000, required=False, help_text="With spaces or commas.")
    description = forms.CharField(
        max_length=10_000, required=False, widget=forms.Textarea({"rows": 3})
    )
    private = forms.BooleanField(required=False, help_text="Only you and staff will find it.")

    def save(self, owner: Any) -> Sound:
        data = self.cleaned_data
        sound = Sound.objects.create(
            title=data["title"] or data["file"].name,
            description=data["description"],
            file=data["file"],
            is_public=not data["private"],
            owner=owner,
        )
        sound.tags.set(tags_named(re.split(r"[\s,;]+", data["tags"])))
        return sound
