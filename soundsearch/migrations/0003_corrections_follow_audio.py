import struct
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def identify_judged_audio(apps: Any, editor: Any) -> None:
    """Give each correction the length and waveform of the audio that was analysed."""
    corrections = apps.get_model("soundsearch", "Correction").objects.using(editor.connection.alias)
    for pk, judged, state, duration, peaks, digest, version in list(
        corrections.filter(action__in=["relabel", "confirm", "reject"]).values_list(
            "pk",
            "audio_version",
            "entry__state",
            "entry__duration",
            "entry__analysis__peaks",
            "entry__audio_digest",
            "entry__audio_version",
        )
    ):
        # One that was made while its sound was waiting judged audio that no worker has seen.
        if peaks is not None and not (state == "pending" and judged in ("", version)):
            fingerprint = struct.pack("<dH", duration or 0, len(peaks)) + bytes(peaks)
            corrections.filter(pk=pk).update(audio_digest=digest, fingerprint=fingerprint)


def drop_those_of_deleted_sounds(apps: Any, editor: Any) -> None:
    corrections = apps.get_model("soundsearch", "Correction").objects.using(editor.connection.alias)
    corrections.filter(entry=None).delete()


class Migration(migrations.Migration):
    dependencies = [
        ("soundsearch", "0002_text_index"),
    ]

    operations = [
        migrations.AddField(
            model_name="analysis",
            name="spectrum",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="correction",
            name="audio_digest",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AddField(
            model_name="correction",
            name="deleted_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="correction",
            name="deleted_sound",
            field=models.CharField(blank=True, db_index=True, max_length=255),
        ),
        migrations.AddField(
            model_name="correction",
            name="fingerprint",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="correction",
            name="suspended",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="entry",
            name="file_name",
            field=models.CharField(blank=True, max_length=16),
        ),
        migrations.AddField(
            model_name="entry",
            name="row_version",
            field=models.CharField(blank=True, max_length=16),
        ),
        migrations.AlterField(
            model_name="correction",
            name="action",
            field=models.CharField(
                choices=[
                    ("relabel", "relabelled"),
                    ("confirm", "confirmed"),
                    ("reject", "rejected"),
                    ("undo", "undone"),
                    ("replaced", "audio replaced"),
                    ("restored", "audio restored"),
                ],
                max_length=8,
                verbose_name="change",
            ),
        ),
        migrations.AlterField(
            model_name="correction",
            name="entry",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, to="soundsearch.entry"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("holder__isnull", False)),
                fields=["available_at"],
                name="soundsearch_job_held",
            ),
        ),
        migrations.RunPython(identify_judged_audio, drop_those_of_deleted_sounds),
        migrations.RemoveField(model_name="correction", name="audio_version"),
    ]
