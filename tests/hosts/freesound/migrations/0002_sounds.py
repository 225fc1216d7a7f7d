import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("freesound", "0001_tags"),
    ]

    operations = [
        migrations.CreateModel(
            name="Sound",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("original_filename", models.TextField()),
                ("description", models.TextField(blank=True)),
                ("duration", models.FloatField(default=0)),
                ("num_downloads", models.IntegerField(default=0)),
                ("moderation_state", models.CharField(default="PE", max_length=2)),
            ],
        ),
        migrations.CreateModel(
            name="SoundAnalysis",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "sound",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="analyses",
                        to="freesound.sound",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SoundTag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "sound",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="freesound.sound"
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="freesound.tag"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="sound",
            name="tags",
            field=models.ManyToManyField(through="freesound.SoundTag", to="freesound.tag"),
        ),
    ]
