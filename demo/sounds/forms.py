import re
import uuid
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
    token = forms.UUIDField(required=False, initial=uuid.uuid4, widget=forms.HiddenInput)

    def save(self, owner: Any) -> Sound:
        """A form that is sent twice, as by a double click, gives the same sound twice."""
        data = self.cleaned_data
        title = data["title"] or data["file"].name
        # After Back, the same form may be sent again with another file.
        facts = f"{owner.pk} {title} {data['file'].name} {data['file'].size}"
        token = uuid.uuid5(data["token"] or uuid.uuid4(), facts)
        columns = {
            "title": title,
            "description": data["description"],
            "file": data["file"],
            "is_public": not data["private"],
            "owner": owner,
            "author": owner.get_username(),
        }
        sound, is_new = Sound.objects.get_or_create(upload_token=token, defaults=columns)
        if is_new:
            sound.tags.set(tags_named(re.split(r"[\s,;]+", data["tags"])))
        return sound
