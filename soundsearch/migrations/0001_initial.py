import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from soundsearch.conf import sound_model_label
from soundsearch.migrations._host import sound_model_dependency


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        sound_model_dependency(sound_model_label()),
    ]

    operations = [
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "label",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("impact", "impact"),
                            ("scraping", "scraping"),
                            ("rolling", "rolling"),
                            ("deformation", "deformation"),
                            ("drip", "drip"),
                            ("pour", "pour"),
                            ("splash", "splash"),
                            ("ripple", "ripple"),
                            ("explosion", "explosion"),
                            ("whoosh", "whoosh"),
                            ("wind", "wind"),
                            ("other", "other"),
                            ("speech", "speech"),
                            ("music", "music"),
                        ],
                        max_length=16,
                        verbose_name="label",
                    ),
                ),
                ("probability", models.FloatField(default=0, verbose_name="probability")),
                ("duration", models.FloatField(blank=True, null=True, verbose_name="length")),
                ("measured", models.BooleanField(default=False)),
                ("downloads", models.BigIntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "pending"),
                            ("done", "done"),
                            ("skipped", "skipped"),
                            ("failed", "failed"),
                        ],
                        default="pending",
                        max_length=8,
                        verbose_name="state",
                    ),
                ),
                ("tag_terms", models.TextField(blank=True)),
                ("title_terms", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True, verbose_name="reason")),
                ("text_version", models.CharField(blank=True, max_length=16)),
                ("audio_version", models.CharField(blank=True, max_length=16)),
                ("audio_digest", models.CharField(blank=True, max_length=32)),
                (
                    "finished_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="finished"),
                ),
                (
                    "sound",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=sound_model_label(),
                    ),
                ),
            ],
            options={
                "verbose_name": "sound label",
                "verbose_name_plural": "sound labels",
            },
        ),
        migrations.CreateModel(
            name="Example",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sender", models.CharField(max_length=64)),
                ("address", models.CharField(max_length=64)),
                ("sent_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("announced", models.BooleanField(default=True)),
                ("taken_at", models.DateTimeField(blank=True, null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "pending"),
                            ("done", "done"),
                            ("skipped", "skipped"),
                            ("failed", "failed"),
                        ],
                        default="pending",
                        max_length=8,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("label", models.CharField(blank=True, max_length=16)),
                ("probability", models.FloatField(default=0)),
                ("duration", models.FloatField(default=0)),
                ("peaks", models.BinaryField(default=b"")),
                ("vector", models.BinaryField(default=b"")),
                ("audio", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Sweep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cursor", models.TextField(blank=True)),
                ("advanced_at", models.DateTimeField(blank=True, null=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Analysis",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="soundsearch.entry",
                    ),
                ),
                ("feature_key", models.CharField(max_length=200)),
                ("segmentation", models.CharField(blank=True, max_length=16)),
                ("sample_rate", models.IntegerField(default=0)),
                ("peaks", models.BinaryField()),
                ("features", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Prediction",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="soundsearch.entry",
                    ),
                ),
                ("model", models.CharField(db_index=True, max_length=16)),
                (
                    "label",
                    models.CharField(
                        choices=[
                            ("impact", "impact"),
                            ("scraping", "scraping"),
                            ("rolling", "rolling"),
                            ("deformation", "deformation"),
                            ("drip", "drip"),
                            ("pour", "pour"),
                            ("splash", "splash"),
                            ("ripple", "ripple"),
                            ("explosion", "explosion"),
                            ("whoosh", "whoosh"),
                            ("wind", "wind"),
                            ("other", "other"),
                            ("speech", "speech"),
                            ("music", "music"),
                        ],
                        max_length=16,
                    ),
                ),
                ("probability", models.FloatField()),
                ("kind_probabilities", models.JSONField()),
                ("event_probabilities", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Moment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.FloatField(verbose_name="start")),
                ("end", models.FloatField(verbose_name="end")),
                ("duration", models.FloatField(verbose_name="length")),
                (
                    "label",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("impact", "impact"),
                            ("scraping", "scraping"),
                            ("rolling", "rolling"),
                            ("deformation", "deformation"),
                            ("drip", "drip"),
                            ("pour", "pour"),
                            ("splash", "splash"),
                            ("ripple", "ripple"),
                            ("explosion", "explosion"),
                            ("whoosh", "whoosh"),
                            ("wind", "wind"),
                            ("other", "other"),
                            ("speech", "speech"),
                            ("music", "music"),
                        ],
                        max_length=16,
                        verbose_name="label",
                    ),
                ),
                ("probability", models.FloatField(verbose_name="probability")),
                ("rank", models.IntegerField(blank=True, null=True)),
                ("peaks", models.BinaryField()),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="soundsearch.entry"
                    ),
                ),
            ],
            options={
                "verbose_name": "moment",
                "verbose_name_plural": "moments",
            },
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("space", models.CharField(max_length=16)),
                ("stored_at", models.DateTimeField(auto_now=True, db_index=True)),
                ("data", models.BinaryField()),
                (
                    "entry",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="soundsearch.entry",
                    ),
                ),
                (
                    "moment",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="soundsearch.moment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="soundsearch.entry",
                    ),
                ),
                (
                    "priority",
                    models.SmallIntegerField(
                        choices=[(0, "Upload"), (1, "Long Upload"), (2, "Backfill")]
                    ),
                ),
                ("force", models.BooleanField(default=False)),
                ("published", models.BooleanField(default=False)),
                ("attempts", models.SmallIntegerField(default=0)),
                ("queued_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("available_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("holder", models.UUIDField(blank=True, null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["published", "priority", "entry"], name="soundsearch_job_order"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["label", "probability"], name="soundsearch_entry_label"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["state", "finished_at"], name="soundsearch_entry_state"),
        ),
        migrations.AddIndex(
            model_name="moment",
            index=models.Index(fields=["label", "probability"], name="soundsearch_moment_label"),
        ),
    ]
