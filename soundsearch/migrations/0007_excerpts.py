from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("soundsearch", "0006_search_index"),
    ]

    operations = [
        migrations.AddField(
            model_name="analysis",
            name="moment_features",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="moment",
            name="feature_row",
            field=models.IntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="moment",
            name="predicted_probability",
            field=models.FloatField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="moment",
            name="within",
            field=models.FloatField(blank=True, null=True),
        ),
    ]
