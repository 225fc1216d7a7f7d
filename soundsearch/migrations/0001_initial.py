import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

from soundsearch.conf import sound_model_label
from soundsearch.migrations._host import sound_model_dependency


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        sound_model_dependency(sound_model_label()),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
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
                ("revision", models.BigIntegerField(default=0)),
                ("reviewer", models.CharField(blank=True, max_length=64)),
                ("reserved_until", models.DateTimeField(blank=True, null=True)),
                ("doubt", models.FloatField(db_index=True, default=0)),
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
                "permissions": (("relabel", "Can relabel sounds and retrain the model"),),
                "default_permissions": (),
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
            options={
                "default_permissions": (),
            },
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
            options={
                "default_permissions": (),
            },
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
            options={
                "default_permissions": (),
            },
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
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("author", models.TextField(blank=True, verbose_name="by")),
                (
                    "made_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="when"),
                ),
                ("start", models.FloatField(blank=True, null=True)),
                ("end", models.FloatField(blank=True, null=True)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("relabel", "relabelled"),
                            ("confirm", "confirmed"),
                            ("reject", "rejected"),
                            ("undo", "undone"),
                            ("replaced", "audio replaced"),
                        ],
                        max_length=8,
                        verbose_name="change",
                    ),
                ),
                (
                    "previous",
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
                        verbose_name="from",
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
                        verbose_name="to",
                    ),
                ),
                ("active", models.BooleanField(default=False, verbose_name="in force")),
                ("supersedes", models.JSONField(default=list)),
                ("audio_version", models.CharField(blank=True, max_length=16)),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="soundsearch.entry"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "correction",
                "verbose_name_plural": "corrections",
                "default_permissions": (),
            },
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
                ("revision", models.BigIntegerField(default=0)),
                ("reviewer", models.CharField(blank=True, max_length=64)),
                ("reserved_until", models.DateTimeField(blank=True, null=True)),
                ("start", models.FloatField(verbose_name="start")),
                ("end", models.FloatField(verbose_name="end")),
                ("duration", models.FloatField(verbose_name="length")),
                (
                    "predicted",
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
                    ),
                ),
                ("rank", models.IntegerField(blank=True, null=True)),
                ("peaks", models.BinaryField()),
                (
                    "entry",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="soundsearch.entry",
                    ),
                ),
            ],
            options={
                "verbose_name": "moment",
                "verbose_name_plural": "moments",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="TrainedModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("author", models.TextField(blank=True, verbose_name="by")),
                (
                    "made_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="when"),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "waiting for a worker"),
                            ("training", "training"),
                            ("ready", "ready"),
                            ("failed", "failed"),
                        ],
                        default="queued",
                        max_length=8,
                    ),
                ),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("reason", models.TextField(blank=True)),
                ("fingerprint", models.CharField(blank=True, max_length=16)),
                ("feature_key", models.CharField(blank=True, max_length=200)),
                ("activated_at", models.DateTimeField(blank=True, null=True)),
                ("comparison", models.JSONField(default=dict)),
                ("trained_on", models.JSONField(default=dict)),
                ("data", models.BinaryField(default=b"")),
                (
                    "user",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "model",
                "verbose_name_plural": "models",
                "default_permissions": (),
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
            options={
                "default_permissions": (),
            },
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
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        fields=["published", "priority", "entry"], name="soundsearch_job_order"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                fields=["label", "probability", "id"], name="soundsearch_entry_label"
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                fields=["label", "sound", "duration"], name="soundsearch_entry_count"
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["downloads", "id"], name="soundsearch_entry_downloads"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["state", "finished_at"], name="soundsearch_entry_state"),
        ),
        migrations.AddConstraint(
            model_name="correction",
            constraint=models.UniqueConstraint(
                condition=models.Q(("active", True), ("start", None)),
                fields=("entry",),
                name="soundsearch_one_correction_in_force",
            ),
        ),
        migrations.AddIndex(
            model_name="moment",
            index=models.Index(
                fields=["label", "probability", "id"], name="soundsearch_moment_label"
            ),
        ),
        migrations.AddIndex(
            model_name="moment",
            index=models.Index(
                fields=["entry", "label", "probability"], name="soundsearch_moment_entry"
            ),
        ),
    ]
