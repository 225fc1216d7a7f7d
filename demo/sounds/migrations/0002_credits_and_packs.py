import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sounds", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="sound",
            name="author",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="sound",
            name="created",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="sound",
            name="licence",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="sound",
            name="pack",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="sound",
            name="upload_token",
            field=models.UUIDField(editable=False, null=True, unique=True),
        ),
    ]
