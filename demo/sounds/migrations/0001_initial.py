import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import demo.sounds.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Tag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(unique=True)),
            ],
            options={
                "ordering": ("name",),
            },
        ),
        migrations.CreateModel(
            name="Sound",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.TextField()),
                ("description", models.TextField(blank=True)),
                (
                    "file",
                    models.FileField(
                        db_index=True, max_length=200, upload_to=demo.sounds.models.storage_name
                    ),
                ),
                ("is_public", models.BooleanField(default=True, verbose_name="public")),
                ("downloads", models.PositiveIntegerField(default=0)),
                ("credit", models.TextField(blank=True)),
                ("imported_from", models.TextField(blank=True, editable=False)),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("tags", models.ManyToManyField(blank=True, to="sounds.tag")),
            ],
        ),
    ]
