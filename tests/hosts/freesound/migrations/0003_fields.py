import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("freesound", "0002_sounds"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pack",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
            ],
        ),
        migrations.AddField(
            model_name="sound",
            name="created",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="sound",
            name="license",
            field=models.CharField(choices=[("by", "Attribution")], default="", max_length=8),
        ),
        migrations.AddField(
            model_name="sound",
            name="samplerate",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="sound",
            name="username",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="sound",
            name="pack",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, to="freesound.pack"
            ),
        ),
    ]
